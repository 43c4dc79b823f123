"""`Client` and `AsyncClient`, for programs that are built on memhold. See docs/library.md."""
