"""What lies behind the entries of the `prefix + A` menu."""
