"""Which project a memory belongs to: that of its namespace `projects/NAME`, or else of its tag `project:NAME`."""

import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches

from memhold.auth.access import Level
from memhold.auth.principals import Principal
from memhold.memory.core.visibility import reachable
from memhold.storage.interface import Tx
from memhold.storage.records import Memory
from memhold.storage.vault import namespaces

PREFIX = "projects/"
TAG = "project:"
_NAME = re.compile(r"[a-z0-9][a-z0-9._-]{0,63}")
_ALIKE = 0.85


def of_namespace(namespace: str | None) -> str | None:
    return namespace.split("/")[1] if namespace and namespace.startswith(PREFIX) else None


def of_memory(namespace: str, tags: Iterable[str]) -> list[str]:
    """Empty for a memory that holds in every project."""
    return [name] if (name := of_namespace(namespace)) else tagged(tags)


def tagged(tags: Iterable[str]) -> list[str]:
    return [tag.removeprefix(TAG) for tag in map(str.casefold, tags) if tag.startswith(TAG)]


def tagged_namespace(memory: Memory) -> str | None:
    """None unless its tags name exactly one project."""
    names = tagged(memory.tags)
    return PREFIX + names[0] if len(names) == 1 and _NAME.fullmatch(names[0]) else None


def new_project_warnings(tx: Tx, principal: Principal, namespace: str | None) -> list[str]:
    """Call it before saving there. Only the projects that the caller may read are compared."""
    name = of_namespace(namespace)
    if not (name and namespace and principal.can(namespace, Level.READ)) or namespaces.exists(tx, namespace):
        return []
    known = sorted({other for other in map(of_namespace, reachable(tx, principal, f"{PREFIX}*")) if other})
    if name in known or not (alike := look_alikes(name, known)):
        return []
    return [
        f"{PREFIX}{name} is a new project, and nearly matches {', '.join(PREFIX + other for other in alike)}. "
        f'If you meant that, move the memory: memory_update with namespace="{PREFIX}{alike[0]}".'
    ]


def look_alikes(name: str, others: Sequence[str]) -> list[str]:
    """The names that `name` may be a slip for: a typo, other punctuation, or one word more or less."""
    by_letters = {_letters(other): other for other in others}
    close = [by_letters[letters] for letters in get_close_matches(_letters(name), by_letters, 3, _ALIKE)]
    close += [other for other in others if _one_slip(_letters(name), _letters(other)) or _one_word(name, other)]
    return list(dict.fromkeys(close))[:3]


def _letters(name: str) -> str:
    return re.sub(r"[._-]", "", name)


def _one_slip(one: str, other: str) -> bool:
    """One letter changed, or two swapped. In a short name that is too large a share for a ratio to notice."""
    if len(one) != len(other) or len(one) < 4:
        return False
    places = [k for k, (a, b) in enumerate(zip(one, other, strict=True)) if a != b]
    return len(places) == 1 or (len(places) == 2 and places[1] == places[0] + 1 and sorted(one) == sorted(other))


def _one_word(one: str, other: str) -> bool:
    shorter, longer = sorted((re.split(r"[._-]+", name) for name in (one, other)), key=len)
    return shorter in (longer[1:], longer[:-1])
