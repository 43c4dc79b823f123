"""The OAuth 2.1 authorization server, one file to a flow. `provider` is the way in."""
