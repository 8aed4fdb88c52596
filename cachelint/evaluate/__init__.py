"""Symbolic values of expressions, on demand, across functions and files."""
