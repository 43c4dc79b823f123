"""HTTP: translates requests into use cases."""
