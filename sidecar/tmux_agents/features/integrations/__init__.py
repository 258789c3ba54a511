"""Install our hooks, MCP server and skill in the agents' own settings."""
