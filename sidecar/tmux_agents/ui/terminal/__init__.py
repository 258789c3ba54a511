"""The full-screen terminal that the monitor and the board draw on. It knows nothing of agents."""
