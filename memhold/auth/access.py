"""The access rules: which level a caller has in a namespace, and why. See docs/access.md."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

from memhold.auth.grant_index import GrantIndex
from memhold.schemas.names import example_of, is_end_user, matches
from memhold.storage.records import Grant


class Level(IntEnum):
    NONE = 0
    READ = 1
    PROPOSE = 2
    WRITE = 3
    ADMIN = 4

    def __str__(self) -> str:
        return self.name.lower()


@dataclass(frozen=True, slots=True)
class Verdict:
    level: Level
    reason: str


STARTING_GRANTS = (Grant("*", "shared", "write"), Grant("*", "projects/*", "write"))


def private_root(namespace: str, bots: frozenset[str]) -> str | None:
    """`users/U` or `agents/A`, if the namespace is that or lies below it, and is private.

    A name that nobody holds counts as private too: it may be a leaver's, and nothing can be planted for a newcomer.
    """
    top, _, rest = namespace.partition("/")
    holder = rest.partition("/")[0]
    if is_end_user(namespace):
        return namespace
    if holder and "*" not in holder and (top == "users" or (top == "agents" and holder not in bots)):
        return f"{top}/{holder}"
    return None


def _is_agent_pattern(subject: str) -> bool:
    return subject.startswith("agent:") and "*" in subject


@dataclass(frozen=True, kw_only=True)
class Access:
    """One caller's rights. `agent` is None for a person at the console, and `user` for a bot."""

    grants: tuple[Grant, ...] = ()
    bots: frozenset[str] = frozenset()
    user: str | None = None
    user_groups: frozenset[str] = frozenset()
    user_agents: frozenset[str] = frozenset()
    agent: str | None = None
    agent_groups: frozenset[str] = frozenset()
    manages: bool = False
    tenant_admin: bool = False
    guest: bool = False  # no grant to `*` matches them or their agents
    narrow: bool = False  # a bot to which the grants to `*` and `agent:*` give `read` at most
    operator: bool = False
    read_only: bool = False
    only: tuple[str, ...] | None = None
    end_user: str | None = None  # the namespace of the one end user to whom the caller is confined

    def level(self, namespace: str) -> Level:
        return self.explain(namespace).level

    def explain(self, namespace: str) -> Verdict:
        if namespace == self.end_user:
            # The agent's level in its own namespace. Nobody could review a proposal here.
            own = self._by_the_rules(f"agents/{self.agent}")
            return Verdict(Level.READ, own.reason) if own.level == Level.PROPOSE else own
        if self.end_user is not None:
            return Verdict(Level.NONE, "this credential is confined to one end user")
        if is_end_user(namespace) and not self.operator:
            return Verdict(Level.NONE, "this credential is not confined to that end user")
        return self._by_the_rules(namespace)

    def _by_the_rules(self, namespace: str) -> Verdict:
        if self.only is not None and not any(matches(pattern, namespace) for pattern in self.only):
            return Verdict(Level.NONE, f"this credential is limited to {', '.join(self.only)}")
        verdict = self._before_narrowing(namespace)
        if self.read_only and verdict.level > Level.READ:
            return Verdict(Level.READ, "this credential is read-only")
        return verdict

    def is_private(self, namespace: str) -> bool:
        return private_root(namespace, self.bots) is not None

    def owns(self, namespace: str) -> bool:
        """Whether the namespace is private to this caller's user."""
        return self.user is not None and private_root(namespace, self.bots) in self._own_roots

    @cached_property
    def ceiling(self) -> Level:
        """The highest level in any namespace, existing or not."""
        if self.end_user is not None:
            return self.level(self.end_user)
        patterns = [
            *self._own_roots,
            f"agents/{self.agent}",
            "*",
            *(g.namespace for g in self.grants),
            *(self.only or ()),
        ]
        return max(self.level(example_of(pattern)) for pattern in patterns)

    @cached_property
    def _own_grants(self) -> GrantIndex:
        return GrantIndex(grant for grant in self.grants if self._subject_rank(grant.subject, as_agent=True))

    @cached_property
    def _own_roots(self) -> set[str]:
        return {f"users/{self.user}", *(f"agents/{name}" for name in self.user_agents)} if self.user else set()

    def _before_narrowing(self, namespace: str) -> Verdict:
        private = self.is_private(namespace)
        if self.operator:
            return Verdict(Level.ADMIN, "the operator")
        if self.manages and self.tenant_admin and not private:
            return Verdict(Level.ADMIN, "a managing admin of the tenant")
        if self.manages and namespace in self._own_roots:
            return Verdict(Level.ADMIN, f"it is private to {self.user}, who is managing")
        if self.agent is None:
            return self._granted(namespace, private, as_agent=False)
        own = self._granted(namespace, private, as_agent=True)
        if self.user is not None:
            limit = self._granted(namespace, private, as_agent=False)
            if limit.level < own.level:
                return Verdict(limit.level, f"an agent never has more than its user {self.user}: {limit.reason}")
        return own

    def _granted(self, namespace: str, private: bool, *, as_agent: bool) -> Verdict:
        candidates = [
            self._as_applied(grant)
            for grant in (self._own_grants.naming(namespace) if private else self._own_grants.covering(namespace))
        ]
        if as_agent and namespace == f"agents/{self.agent}":
            candidates.append((Grant(f"agent:{self.agent}", namespace, "admin"), "the agent's own namespace"))
        # A user has every one of their agents' namespaces, but one agent does not have another's.
        elif namespace in self._own_roots and (not as_agent or namespace.startswith("users/")):
            candidates.append((Grant(f"user:{self.user}", namespace, "admin"), f"it is private to {self.user}"))
        verdict = self._best(candidates, private, as_agent)
        if private and self.user is None:
            # An admin can make a bot under any name, so here a pattern of names may shut one out, but never let it in.
            by_name = [(grant, reason) for grant, reason in candidates if not _is_agent_pattern(grant.subject)]
            return min(self._best(by_name, private, as_agent), verdict, key=lambda one: one.level)
        return verdict

    def _as_applied(self, grant: Grant) -> tuple[Grant, str]:
        """What the grant gives this caller, and the reason to show for it."""
        reason = f"grant `{grant.subject} {grant.namespace} {grant.level}`"
        if self.narrow and grant.subject in ("*", "agent:*") and Level[grant.level.upper()] > Level.READ:
            return Grant(grant.subject, grant.namespace, "read"), f"{reason}, which lets a narrow bot only read"
        return grant, reason

    def _best(self, candidates: list[tuple[Grant, str]], private: bool, as_agent: bool) -> Verdict:
        ranked = [
            (rank, len(grant.namespace.replace("*", "")), -Level[grant.level.upper()], reason)
            for grant, reason in candidates
            if (rank := self._subject_rank(grant.subject, as_agent))
        ]
        if not ranked:
            uncovered = "a guest reaches only what is granted to them" if self.guest else "no grant covers it"
            return Verdict(Level.NONE, "it is private" if private else uncovered)
        _, _, negated, reason = max(ranked)
        return Verdict(Level(-negated), reason)

    def _subject_rank(self, subject: str, as_agent: bool) -> int:
        """Higher is more specific; 0 if the subject is someone else."""
        kind, _, name = subject.partition(":")
        if kind == "agent" and as_agent and self.agent is not None and matches(name, self.agent):
            return 4 if "*" in name else 5
        if kind == "user" and name == self.user:
            return 3
        if kind == "group" and (name in self.user_groups or (as_agent and name in self.agent_groups)):
            return 2
        return int(subject == "*" and not self.guest)
