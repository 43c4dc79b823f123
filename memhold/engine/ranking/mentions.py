"""Spots the names of tickets, files, services and people in a text, by their shape."""

import re

from memhold.engine.analyzer import STOP_WORDS

_EXTENSIONS = "c|cc|cpp|cs|css|go|h|html|ini|java|json|jsx?|kt|md|php|proto|py|rb|rs|sh|sql|swift|tf|toml|tsx?|ya?ml"
_SHAPES = {
    "ticket": re.compile(r"\b(?!(?:AES|ISO|RFC|RSA|SHA|UTC|GMT|UTF|GPT|TLS)-)[A-Z][A-Z0-9]{1,9}-\d{1,6}\b(?![-.]\d)"),
    "file": re.compile(rf"(?<![\w./-])(?![A-Z][a-z]+\.js\b)[\w./-]{{1,100}}\.(?:{_EXTENSIONS})\b(?![.(]\w)"),
    "service": re.compile(
        r"(?<![\w./-])[a-z][a-z0-9-]{1,40}-(?:api|db|gateway|proxy|server|service|svc|worker)\b(?![-./]\w)"
    ),
    "person": re.compile(r"(?<![\w.])@[a-z][\w-]{2,30}\b(?![./(]\w)"),
    # Two capitalised words are a person as often as a product or a place.
    "name": re.compile(r"\b(?=([A-ZÀ-Þ][a-zß-ÿ]{1,20} [A-ZÀ-Þ][a-zß-ÿ]{1,20})\b(?! [A-ZÀ-Þ]))"),
}


def spotted(text: str) -> dict[str, str]:
    """Each name with its kind."""
    found = {}
    for kind, shape in _SHAPES.items():
        for name in shape.findall(text):
            if kind != "name" or STOP_WORDS.isdisjoint(name.lower().split()):
                found[name.removeprefix("@")] = kind
    return found
