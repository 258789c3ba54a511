"""Shows an agent's dialog to a person, and gives it that person's answer."""
