"""A static prompt-cache linter."""
