"""One module for each command, named for it, with the command as `command`."""
