"""`memhold sync`: mirrors a folder's documents, and checks notes against it. docs/sync.md has the rules."""
