"""The board's page for reading a diff and commenting on it."""
