"""Fetches a diff and puts it into words, for the command, the board and the MCP server."""
