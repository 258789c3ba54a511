"""How much of each plan's allowance is used, as far as the agents have recorded it."""
