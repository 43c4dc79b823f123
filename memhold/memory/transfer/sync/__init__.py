"""The server's side of `memhold sync`: mirroring files into a namespace, and marking notes as stale."""
