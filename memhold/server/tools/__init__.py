"""The tools, served over both MCP and the HTTP API. Each module declares some as TOOLS; `catalog.py` lists them."""
