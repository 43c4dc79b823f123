"""Pure functions on text, shared by the server and the client."""
