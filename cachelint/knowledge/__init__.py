"""Typed access to the data in rules/."""
