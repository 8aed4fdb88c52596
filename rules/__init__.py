"""What cachelint knows, as data."""
