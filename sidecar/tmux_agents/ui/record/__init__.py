"""The `record` command, which captures an agent's screens and checks its profile against them."""
