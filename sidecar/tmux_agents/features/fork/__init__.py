"""Forking a conversation, and handing its work over to another kind of agent."""
