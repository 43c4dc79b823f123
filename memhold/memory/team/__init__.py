"""Working together: the board, review, the inbox and the audit log."""
