"""The sections of `memhold --help`: who uses each command. Within a section, the usual first steps come first."""

from collections.abc import Sequence

_SECTIONS = {
    "Getting started": "login setup init doctor status demo logout",
    "Everyone: saving and finding": "save search get timeline context update forget move tag pin link "
    "related entity profile feedback board story",
    "Everyone: sharing and keeping it tidy": "sync share import export review contradictions report sweep batches undo",
    "A team's admin": "user agent key group acl policy audit erase webhook sso scim trust rebuild eval",
    "The server's operator": "serve deploy tenant backup restore migrate signing-key",
    "Editors and scripts": "hook mcp plugin batch completion",
}
OTHERS = "Other commands"


def sections(commands: Sequence[str]) -> dict[str, list[str]]:
    found = {title: [name for name in names.split() if name in commands] for title, names in _SECTIONS.items()}
    placed = {name for names in found.values() for name in names}
    found[OTHERS] = [name for name in commands if name not in placed]
    return {title: names for title, names in found.items() if names}
