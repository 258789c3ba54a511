"""Interrupting an agent's turn, and ending an agent."""
