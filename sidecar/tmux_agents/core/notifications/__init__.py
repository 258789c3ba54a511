"""What the user is told about, when, and in which words."""
