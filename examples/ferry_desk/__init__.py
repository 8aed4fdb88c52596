"""Customer service for a small ferry company."""
