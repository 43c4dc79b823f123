"""Plain ASGI middleware, one to a file."""
