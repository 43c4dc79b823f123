"""Issue trackers' tables: Jira's, Linear's and GitHub's."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from memhold.client.importing import fields

# Jira writes a comment as "time;author's id;text".
_JIRA_COMMENT = re.compile(r"([^;\n]{6,30}\d:\d\d[^;\n]{0,6});[^;\n]{0,200};(.*)", re.DOTALL)
_API_DETAIL = re.compile(r"(?!html_).*_url|node_id|gravatar_id")


@dataclass(frozen=True)
class Tracker:
    """The columns that hold each part of an issue."""

    name: str
    summary: str
    key: str | None
    description: str | None
    comments: str | None
    author: str | None

    def text(self, row: Mapping[str, Any]) -> tuple[str, str]:
        """The issue's title, and its content: key, summary, description and comments."""
        summary, description, key = (_cell(row, name) for name in (self.summary, self.description, self.key))
        if self.name == "github":
            number = re.search(r"(?:^|#|/issues/|/pull/)(\d+)$", key)
            key = f"#{number[1]}" if number else ""
        lines = [": ".join(filter(None, (key, summary))), description, *map(_comment, self.comments_in(row))]
        return summary, "\n\n".join(filter(None, lines)) if summary or description else ""

    def comments_in(self, row: Mapping[str, Any]) -> list[Any]:
        """GitHub's API gives only their number."""
        found = row.get(self.comments or "")
        return found if isinstance(found, list) else [found] if isinstance(found, str) and not found.isdigit() else []


def recognise(columns: Mapping[str, str]) -> Tracker | None:
    """`columns` has each column's name under its plain form."""

    def first(*names: str) -> str | None:
        return next((columns[name] for name in names if name in columns), None)

    if first("content", "text", "memory"):
        return None
    comments = first("comment", "comments", "commentbody")
    jira_key = first("issuekey", "workitemkey") or (
        first("key") if first("issuetype", "worktype", "reporter") else None
    )
    if "summary" in columns and (jira_key or first("issuetype", "issueid")):
        return Tracker("jira", columns["summary"], jira_key, first("description"), comments, first("reporter"))
    if "title" not in columns or not first("status", "state"):
        return None
    if {"id", "team"} <= columns.keys() and first("priority", "estimate", "cyclenumber", "assignee"):
        return Tracker("linear", columns["title"], columns["id"], first("description"), comments, first("creator"))
    if first("number") or (first("url", "htmlurl") and first("assignees", "repository", "milestone")):
        key, author = first("number", "htmlurl", "url"), first("author", "user", "userlogin")
        return Tracker("github", columns["title"], key, first("body", "description"), comments, author)
    return None


def without_api_details(value: Any, *, nested: bool = False) -> Any:
    """GitHub's API surrounds each person and label with a dozen addresses of its own."""
    if isinstance(value, list):
        return [without_api_details(inner, nested=True) for inner in value]
    if not isinstance(value, dict):
        return value
    if nested and "login" in value:
        return value["login"]
    wanted = (name for name in value if not _API_DETAIL.fullmatch(name) and not (nested and name == "url"))
    return {name: without_api_details(value[name], nested=True) for name in wanted}


def _cell(row: Mapping[str, Any], name: str | None) -> str:
    return fields.joined(row, name).strip() if name else ""


def _comment(comment: Any) -> str:
    if isinstance(comment, dict):
        author = fields.person(comment.get("author") or comment.get("user"))
        return f"Comment{f' by {author}' if author else ''}: {fields.text(comment, 'body', 'text')}"
    match = _JIRA_COMMENT.fullmatch(text := str(comment).strip())
    return f"Comment of {match[1]}: {match[2]}" if match else f"Comment: {text}" if text else ""
