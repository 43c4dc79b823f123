"""Recall by file: which files a tool call changes, and which of the notes that cite them to show."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from memhold.client.project import Project
from memhold.text.paths import normalise
from memhold.text.quoting import NOTICE, one_line, quote

CANDIDATES = 50
MOST_NOTES = 5
_MOST_FILES = 20
# Codex gives a whole patch where the others give a path.
_PATCHED = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: (.+)$", re.M)


def edited_paths(tool_input: object, folder: Path, project: Project) -> list[str]:
    """From the repository's root. Files outside the checkout are left out."""
    given = tool_input if isinstance(tool_input, dict) else {}
    names = [given.get("file_path"), given.get("notebook_path"), *_PATCHED.findall(str(given.get("command", "")))]
    paths = []
    for name in [name for name in names if name and isinstance(name, str)][:_MOST_FILES]:
        with suppress(ValueError, OSError):
            paths.append(normalise((folder / name.strip()).resolve().relative_to(project.root).as_posix()))
    return list(dict.fromkeys(paths))


def chosen(found: Sequence[dict[str, Any]], paths: Collection[str], project: Project) -> list[dict[str, Any]]:
    """Of `found`, which is newest first: notes on the file itself before those on a folder, commit messages last."""

    def rank(note: dict[str, Any]) -> tuple[bool, bool, bool]:
        return "commit" in note["tags"], not set(note["files"]) & set(paths), not note["pinned"]

    return sorted((note for note in found if not _is_another_projects(note, project)), key=rank)[:MOST_NOTES]


def framed(notes: Sequence[dict[str, Any]], paths: Sequence[str]) -> str:
    lead = f"Notes on {one_line(', '.join(paths))}. Check your change against them."
    quoted = (quote(note | {"files": None}, note["snippet"]) for note in notes)
    return "\n".join(["<memhold-recall>", lead, NOTICE, *quoted, "</memhold-recall>"]) if notes else ""


def _is_another_projects(note: dict[str, Any], project: Project) -> bool:
    """Two repositories can both have a src/main.py."""
    homes = [tag.casefold().removeprefix("project:") for tag in note["tags"] if tag.casefold().startswith("project:")]
    homes += [note["namespace"].split("/")[1]] if note["namespace"].startswith("projects/") else []
    return bool(homes) and project.name not in homes
