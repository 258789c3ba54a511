"""Vouching for an agent behind ssh or in a container, so that it can take messages."""
