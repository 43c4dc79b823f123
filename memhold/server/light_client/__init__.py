"""The light client: what a laptop needs of memhold, handed out by the server as a wheel."""
