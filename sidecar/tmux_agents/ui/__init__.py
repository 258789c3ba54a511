"""Front ends: the command line and what it shows."""
