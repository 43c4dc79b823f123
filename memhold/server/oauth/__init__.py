"""OAuth over HTTP. authlib is slow to import, so only `discovery` and `routes` load at the start."""
