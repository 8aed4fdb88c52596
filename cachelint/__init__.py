"""A static prompt-cache linter."""

DISTRIBUTION = "cachelint-static"
