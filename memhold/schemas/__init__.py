"""Requests, replies and a memory's fields, shared by the server, its OpenAPI description and the Python client."""
