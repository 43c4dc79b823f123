"""The parts of a memory that answer a query."""
