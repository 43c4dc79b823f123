"""How a person proves who they are in a browser: passwords, one-time codes, links and sessions."""
