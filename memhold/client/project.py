"""Finds the project that a folder belongs to, from its checkout alone. `project_names` confirms the name."""

import json
import re
import unicodedata
import zlib
from pathlib import Path
from typing import Any, NamedTuple

from memhold.client.checkout import checkout_root, common_dir, remotes
from memhold.errors import Invalid

PROJECT_FILE = ".memhold.toml"
KINDS = ("decision", "correction", "fix", "preference", "handoff")
# A preference is personal and a handoff quotes its author's prompts, so sharing either takes naming it.
TEAM_KINDS = frozenset({"decision", "correction", "fix"})
_VERSION = 1
_MAX_NAME = 48


class Project(NamedTuple):
    name: str
    root: Path
    shared: frozenset[str] = frozenset()
    capture: bool = True
    problem: str | None = None
    """Why the project file was ignored. Captures then stay private."""
    ask: bool = True
    """Whether a hook may ask the agent to save what it learnt."""
    named_in_file: bool = False
    unconfirmed: dict[str, Any] | None = None
    """What to ask the server about the repository, if it could not be reached to confirm the name."""
    overrules: bool = False
    """Whether the project file decides what is shared. If not, the tenant's policy does."""
    propose: bool | None = None
    """Whether shared captures wait for a review. None leaves that to the tenant's policy."""

    @property
    def namespace(self) -> str:
        return f"projects/{self.name}"

    @property
    def tag(self) -> str:
        """Ties a private memory to the project."""
        return f"project:{self.name}"


def find_project(folder: Path) -> Project | None:
    """The nearest project file inside the checkout decides; without one, the name of the checkout's remote does."""
    root = checkout_root(folder)
    if root is None:
        return None
    folder = folder.resolve()
    inside = [place for place in (folder, *folder.parents) if place.is_relative_to(root)]
    file = next((place / PROJECT_FILE for place in inside if (place / PROJECT_FILE).is_file()), None)
    name = slug(next((address.rpartition("/")[2] for address in remotes(root)), common_dir(root).parent.name))
    if file is None:
        return Project(name, root)
    try:
        return _read_project_file(file, name, root)
    except Invalid as error:
        return Project(name, root, problem=f"{file} is ignored: {error.message}", overrules=True)


def _read_project_file(file: Path, default_name: str, root: Path) -> Project:
    import tomllib

    try:
        raw = file.read_bytes()
        settings = tomllib.loads(raw.decode(json.detect_encoding(raw), errors="replace"))
    except (OSError, ValueError) as error:
        raise Invalid(f"it cannot be read as TOML ({error}).") from None
    if settings.pop("version", _VERSION) != _VERSION:
        raise Invalid(f"this memhold reads version {_VERSION} only. Upgrade memhold.")
    named = "project" in settings
    name = settings.pop("project", default_name)
    overrules = "share" in settings
    share = settings.pop("share", False)
    propose = settings.pop("propose", None)
    capture = settings.pop("capture", True)
    ask = settings.pop("ask", True)
    settings.pop("sync", None)  # sync/selection.py reads it
    if settings:
        known = "project, share, propose, capture, ask, version and [sync]"
        raise Invalid(f"{min(settings)!r} is not a setting. Use {known}.")
    if not isinstance(name, str) or not name.strip():
        raise Invalid('project must be a name, as in project = "billing".')
    if isinstance(share, bool):
        share = list(TEAM_KINDS) if share else []
    if not isinstance(share, list) or any(kind not in KINDS for kind in share):
        raise Invalid(f"share must be true, false or a list out of {', '.join(KINDS)}.")
    for setting, value in (("capture", capture), ("ask", ask), ("propose", False if propose is None else propose)):
        if not isinstance(value, bool):
            raise Invalid(f"{setting} must be true or false.")
    return Project(
        slug(name.removeprefix("projects/")),
        root,
        frozenset(share),
        capture,
        ask=ask,
        named_in_file=named,
        overrules=overrules,
        propose=propose,
    )


def slug(name: str) -> str:
    letters = "".join(char for char in unicodedata.normalize("NFKD", name.lower()) if not unicodedata.combining(char))
    slug = re.sub(r"[^a-z0-9._-]+", "-", letters).strip("._-")
    if slug and len(slug) <= _MAX_NAME and letters.isascii():
        return slug
    # Names that would lose letters must not fall together.
    return f"{slug[: _MAX_NAME - 9] or 'project'}-{zlib.crc32(letters.encode(errors='replace')):08x}"
