"""The MCP server, through which agents work together."""
