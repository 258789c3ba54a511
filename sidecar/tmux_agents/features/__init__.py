"""One package for each thing that a user does. pyproject.toml states their order."""
