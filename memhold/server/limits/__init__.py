"""What keeps one caller from using up the server. docs/operations.md gives the figures."""
