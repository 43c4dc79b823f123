"""A message as the body for one of Slack's incoming webhooks.

Slack takes 50 blocks, and 3,000 characters in a section.
"""

import html
from collections.abc import Iterator
from typing import Any

from memhold.schemas.webhooks import Item, ItemGroup, Message

SECTION_LENGTH = 3000
_HEADINGS = {
    "proposal": ("proposal waits for review", "proposals wait for review"),
    "conflict": ("conflict", "conflicts"),
    "stale": ("stale note", "stale notes"),
    "decision": ("new decision", "new decisions"),
}


def payload(message: Message) -> dict[str, Any]:
    """`text` is what a notification shows. It holds nobody's words, since Slack may find mentions in it."""
    groups = [group for group in message.data.groups if group.total]
    summary = ", ".join(map(_heading, groups)) or "nothing new, and nothing waiting"
    opening = "This week in" if message.type == "digest" else "In"
    text = f"{opening} {message.data.team}'s memory: {summary}."
    if message.type == "test":
        text = f"This is a test from {message.data.team}'s memory."
    sections = [section for group in groups for section in _sections(group)]
    if message.type == "digest" or not sections:
        sections.insert(0, text)
    # Without `verbatim`, Slack would turn a title's @here into a mention, and its addresses into links.
    blocks = [{"type": "section", "text": {"type": "mrkdwn", "text": one, "verbatim": True}} for one in sections]
    return {"text": text, "blocks": blocks, "unfurl_links": False, "unfurl_media": False}


def _heading(group: ItemGroup) -> str:
    return f"{group.total:,} {_HEADINGS[group.kind][group.total != 1]}"


def _sections(group: ItemGroup) -> Iterator[str]:
    lines = [_line(item) for item in group.items]
    if more := group.total - len(group.items):
        lines.append(_link(group.url, f"and {more:,} more"))
    section = f"*{_link(group.url, _heading(group))}*"
    for line in lines:
        if len(f"{section}\n{line}".encode("utf-16-le")) // 2 > SECTION_LENGTH:
            yield section
            section = line
        else:
            section += f"\n{line}"
    yield section


def _line(item: Item) -> str:
    line = f"• {_link(item.url, item.title)}"
    if item.other:
        return f"{line} against {_link(item.other.url, item.other.title)}"
    line += _escaped(f" in {item.namespace}, by {item.author}")
    if item.action not in (None, "save"):
        line += f" ({item.action})"
    return f"{line}: {_escaped(item.reason)}" if item.reason else line


def _link(url: str, words: str) -> str:
    return f"<{_escaped(url)}|{_escaped(words)}>"


def _escaped(text: str) -> str:
    """Slack's three control characters are &, < and >. It decodes no other entity."""
    return html.escape(text, quote=False)
