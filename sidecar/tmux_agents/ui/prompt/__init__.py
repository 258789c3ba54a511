"""The `prefix + S` popup."""
