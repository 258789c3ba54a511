"""The `prefix + A` menu."""
