"""Moving a client to an agent."""
