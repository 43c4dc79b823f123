"""Gives each git repository one project, the same for the whole team.

The first repository of a name keeps that name. Its clones and forks are known by a remote's address or by their first
commit. Another repository of the same name gets its owner's name in front.
"""

import hashlib

from memhold.auth.access import Level
from memhold.auth.principals import Principal
from memhold.memory.core.services import Services
from memhold.memory.core.visibility import reachable
from memhold.schemas.repositories import ProjectReply, ProjectRequest
from memhold.storage.interface import Tx
from memhold.storage.records import Selection
from memhold.storage.vault import listing, namespaces, repositories

_PROJECTS = "projects/"


def find_project(services: Services, principal: Principal, request: ProjectRequest) -> ProjectReply:
    """Records what it learns of the repository, if the caller may contribute to the project."""
    vault, now = services.vault(principal), services.clock()
    with vault.read() as tx:
        namespace = _choose(tx, principal, request, now)
        has_news = bool(_to_record(tx, principal, request, namespace))
    if has_news:
        with vault.write() as tx:
            namespace = _choose(tx, principal, request, now)  # another repository may have taken the name meanwhile
            for fingerprint in _to_record(tx, principal, request, namespace):
                repositories.add(tx, fingerprint, namespace)
    return ProjectReply(project=namespace.removeprefix(_PROJECTS), namespace=namespace)


def _choose(tx: Tx, principal: Principal, request: ProjectRequest, now: float) -> str:
    """Nothing that is recorded about a project which the caller may not read has any effect."""

    def recorded(fingerprints: list[str]) -> str | None:
        found = (repositories.namespace_of(tx, fingerprint) for fingerprint in fingerprints)
        return next((name for name in found if name and principal.can(name, Level.READ)), None)

    def is_claimed(namespace: str) -> bool:
        return principal.can(namespace, Level.READ) and repositories.is_claimed(tx, namespace)

    def has_memories(namespace: str) -> bool:
        tag = f"project:{namespace.removeprefix(_PROJECTS)}"
        tagged = Selection(namespaces=reachable(tx, principal), now=now, tags=(tag,))
        shared = principal.can(namespace, Level.READ) and namespaces.exists(tx, namespace)
        return shared or bool(listing.newest(tx, tagged, 1))

    own, qualified, fingerprints = _PROJECTS + request.name, _PROJECTS + request.qualified_name, _under_name(request)
    if not fingerprints:
        return own
    if known := recorded(fingerprints):
        return known
    # A project that is in use keeps its name, even if it began as a copy of another repository.
    if not is_claimed(own) and has_memories(own):
        return own
    if renamed := recorded(_under_any_name(request)):
        return renamed
    if not is_claimed(own):
        return own
    if not is_claimed(qualified) and not has_memories(qualified):
        return qualified
    return f"{qualified}-{fingerprints[-1][:8]}"


def _to_record(tx: Tx, principal: Principal, request: ProjectRequest, namespace: str) -> list[str]:
    # Rights to the repository's own name are needed too, or a member could divert a closed project's captures.
    if not all(principal.can(name, Level.PROPOSE) for name in (namespace, _PROJECTS + request.name)):
        return []
    # A first commit alone draws a repository of any name into the project, and with it the team's shared captures.
    trusted = not (principal.access.guest or principal.access.narrow)
    fingerprints = dict.fromkeys([*_under_name(request), *(_under_any_name(request) if trusted else ())])
    return [fingerprint for fingerprint in fingerprints if repositories.namespace_of(tx, fingerprint) is None]


def _under_name(request: ProjectRequest) -> list[str]:
    return [_fingerprint(request.name, sign) for sign in (*request.remotes, request.first_commit) if sign]


def _under_any_name(request: ProjectRequest) -> list[str]:
    return [_fingerprint("*", request.first_commit)] if request.first_commit else []


def _fingerprint(name: str, sign: str) -> str:
    return hashlib.sha256(f"{name} {sign}".encode()).hexdigest()
