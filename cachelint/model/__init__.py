"""Plain types that the other packages share."""
