"""`/mcp`: the tools over Streamable HTTP."""
