"""Notices a namespace that was typed without its start, such as `apollo` for `projects/apollo`."""

from contextlib import suppress

from memhold.auth.principals import Principal
from memhold.errors import Unavailable
from memhold.memory.core.services import Services
from memhold.memory.core.visibility import reachable


def for_namespaces(services: Services, person: Principal, typed: str) -> str | None:
    """`typed` may list several. Only namespaces that the person may read are considered."""
    bare = [name for name in typed.lower().replace(",", " ").split()[:50] if not {"/", "*"} & set(name)]
    if not set(bare) - {"shared"}:
        return None
    with suppress(Unavailable), services.vault(person).read() as tx:
        readable = reachable(tx, person)
        for name in (name for name in bare if name not in readable):
            if fitting := [known for known in readable if known.endswith(f"/{name}")]:
                return f"Did you mean {min(fitting, key=_projects_first)}? It is not the same namespace as {name}."
    return None


def _projects_first(namespace: str) -> tuple[bool, str]:
    return not namespace.startswith("projects/"), namespace
