"""The console's pages, a module for each part of the menu."""

from memhold.server.console.sections import (
    account,
    audit,
    bulk,
    captures,
    changing,
    conflicts,
    connect,
    editing,
    inbox,
    keys,
    memories,
    overview,
    projects,
    rules,
    shares,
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
        changing,
        bulk,
        inbox,
        conflicts,
        projects,
        shares,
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
