"""Where a code may be sent."""

import re
from urllib.parse import urlsplit

LONGEST = 512

# Patterns and not a URL parser, so that nothing passes here which a browser would read in another way.
_REST = r"((?:[/?][\w.~!$&'()+,;=:@%/?-]*)?)"
_LOOPBACK = re.compile(rf"(http://(?:localhost|127\.0\.0\.1|\[::1\]))(?::\d{{1,5}})?{_REST}", re.ASCII)
_HTTPS = re.compile(rf"https://[a-zA-Z0-9][a-zA-Z0-9.-]*(?::\d{{1,5}})?{_REST}", re.ASCII)
# RFC 8252 §7.1: `com.example.app:/path`. Editors use a bare name and an authority, as in `vscode://publisher.name/path`.
_PRIVATE_USE = re.compile(rf"([a-z][a-z0-9.-]+):(?://[\w.-]+(?::\d{{1,5}})?|(?=/(?!/))){_REST}", re.ASCII)
# Schemes that a browser or the system handles itself, or that send the code over the network.
_NOT_AN_APP = re.compile(
    r"about|blob|content|data|file|filesystem|intent|android-app|jar|javascript|vbscript|view-source|resource"
    r"|.*https?|wss?|[st]?ftps?|gopher|ldaps?|nfs|smb|afp|ssh|telnet|git|webcal|feed|mailto|sms|tel|search(-ms)?"
    r"|ms-.*|.*-extension|(google)?chrome.*|(microsoft-)?edge|(firefox|brave|opera)(-.*)?|vivaldi|duckduckgo"
    r"|(web)?davs?|rtsps?|rtmps?|ircs?|vnc|rdp"
)


def acceptable(uri: str) -> bool:
    """RFC 9700 §2.6: no plain http but to the person's own machine. No fragment, wildcard or user name either."""
    return len(uri) <= LONGEST and (is_local(uri) or _HTTPS.fullmatch(uri) is not None)


def is_loopback(uri: str) -> bool:
    return _LOOPBACK.fullmatch(uri) is not None


def is_local(uri: str) -> bool:
    """Whether it leads to a program on the person's own machine."""
    app = _PRIVATE_USE.fullmatch(uri)
    return is_loopback(uri) or (app is not None and not _NOT_AN_APP.fullmatch(app[1]))


def matches(registered: str, given: str) -> bool:
    """RFC 9700 §2.1: exactly, but for the port of a loopback address (RFC 8252 §7.3)."""
    one, other = _LOOPBACK.fullmatch(registered), _LOOPBACK.fullmatch(given)
    return one.groups() == other.groups() if one and other else registered == given


def destination(uri: str) -> str:
    """What the consent page shows."""
    parts = urlsplit(uri)
    if parts.scheme in ("http", "https"):
        return parts.netloc.lower()
    return f"the app that opens {parts.scheme}:{f'//{parts.netloc}' if parts.netloc else ''}"
