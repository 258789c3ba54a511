"""The parts of `record`, which captures an agent's screens and checks its profile against them."""
