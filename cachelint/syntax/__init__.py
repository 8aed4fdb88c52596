"""One Python definition, read with LibCST, as a small data-flow graph."""
