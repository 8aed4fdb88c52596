"""LibCST transformers that repair findings."""
