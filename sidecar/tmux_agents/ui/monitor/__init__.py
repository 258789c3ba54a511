"""The monitor. It only reads: see its contracts in pyproject.toml."""
