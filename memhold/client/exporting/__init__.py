"""Fetching an export from a server, and writing it as JSON Lines or as a folder of Markdown notes."""
