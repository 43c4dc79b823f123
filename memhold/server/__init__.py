"""HTTP: translates requests into use cases."""

import sys

from memhold.errors import CannotStart

# Here, so that every command which needs the server's code says why it cannot run.
if sys.platform == "win32":
    raise CannotStart("The server runs on Linux and macOS. On Windows, use WSL, or `memhold login URL`.")
