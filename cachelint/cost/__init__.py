"""Tokens, prices and one model of each provider's cache."""
