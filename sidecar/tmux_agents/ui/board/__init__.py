"""The board: the monitor's view of the agents, with keys that answer, steer and stop them."""
