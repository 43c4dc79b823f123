"""`memhold doctor`: checks a server and this machine's set-up, and names the fix for each failure."""
