"""Where a code may be sent."""

import re
from urllib.parse import urlsplit

LONGEST = 512
CURSOR_CALLBACK = "cursor://anysphere.cursor-mcp/oauth/callback"

# Patterns and not a URL parser, so that nothing passes here which a browser would read in another way.
_REST = r"((?:[/?][\w.~!$&'()+,;=:@%/?-]*)?)"
_LOOPBACK = re.compile(rf"(http://(?:localhost|127\.0\.0\.1|\[::1\]))(?::\d{{1,5}})?{_REST}", re.ASCII)
_HTTPS = re.compile(rf"https://[a-zA-Z0-9][a-zA-Z0-9.-]*(?::\d{{1,5}})?{_REST}", re.ASCII)


def acceptable(uri: str) -> bool:
    """RFC 9700 §2.6: no plain http but to the person's own machine. No fragment, wildcard or user name either."""
    return len(uri) <= LONGEST and (is_local(uri) or _HTTPS.fullmatch(uri) is not None)


def is_local(uri: str) -> bool:
    return uri == CURSOR_CALLBACK or _LOOPBACK.fullmatch(uri) is not None


def matches(registered: str, given: str) -> bool:
    """RFC 9700 §2.1: exactly, but for the port of a loopback address (RFC 8252 §7.3)."""
    one, other = _LOOPBACK.fullmatch(registered), _LOOPBACK.fullmatch(given)
    return one.groups() == other.groups() if one and other else registered == given


def destination(uri: str) -> str:
    """What the consent page shows."""
    return "the Cursor app" if uri == CURSOR_CALLBACK else urlsplit(uri).netloc.lower()
