"""The console's pages, a module for each part of the menu."""

from memhold.server.console.sections import (
    account,
    audit,
    captures,
    connect,
    editing,
    inbox,
    keys,
    memories,
    overview,
    rules,
    sso,
    team,
    webhooks,
)

PAGES = [
    page
    # `editing` comes first, so that /memories/new is not taken for a memory's id.
    for section in (
        editing,
        memories,
        inbox,
        captures,
        overview,
        connect,
        account,
        keys,
        team,
        rules,
        sso,
        webhooks,
        audit,
    )
    for page in section.PAGES
]
