"""The user's own `[actions]`: shell commands that run in an agent's directory."""
