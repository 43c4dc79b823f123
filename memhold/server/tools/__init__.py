"""The tools. A module here adds some by listing them as TOOLS; MCP and the HTTP API then both serve them."""
