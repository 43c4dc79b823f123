"""What people and agents can really do, given their suspensions and credentials, and which grants achieve nothing."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from memhold.auth import principals
from memhold.auth.access import Access, Level, Verdict
from memhold.auth.manage.transaction import AdminTransaction
from memhold.schemas.names import example_of, matches
from memhold.storage.accounts import agents, credentials, grants, groups, trusts, users
from memhold.storage.records import Agent, Grant, User


@dataclass(frozen=True)
class Limits:
    """What sets one credential of an agent apart from another."""

    read_only: bool = False
    manage: bool = False
    namespaces: tuple[str, ...] | None = None


@dataclass(frozen=True)
class Holder:
    """A person at the console, or an agent with the limits of each kind of credential that it has."""

    admin: AdminTransaction
    grants: Mapping[str, list[Grant]]  # by subject, with those that may fit anyone under `*`
    user: User | None
    agent: Agent | None
    credentials: tuple[Limits, ...] = ()

    @property
    def name(self) -> str:
        return self.agent.name if self.agent else self.user.name if self.user else ""

    @property
    def subject(self) -> str:
        return f"{'agent' if self.agent else 'user'}:{self.name}"

    @property
    def obstacle(self) -> str | None:
        """Why it can do nothing at all at present."""
        if self.user and self.user.suspended_by:
            return f"{self.user.name} is suspended"
        return "it has no key or client" if self.agent and not self.credentials else None

    def verdict(self, namespace: str) -> Verdict:
        """That of its strongest credential there, or with none that of an ordinary key. It ignores `obstacle`."""
        verdicts = [access.explain(namespace) for access in self._accesses]
        best = max(verdicts, key=lambda verdict: verdict.level)
        if (least := min(verdict.level for verdict in verdicts)) < best.level:
            return Verdict(best.level, f"{best.reason}. Another of its credentials has only `{least}`")
        return best

    @cached_property
    def _accesses(self) -> list[Access]:
        subjects = {"*", self.subject, f"user:{self.user.name}" if self.user else "*"}
        theirs = tuple(grant for subject in subjects for grant in self.grants.get(subject, ()))
        ordinary = principals.access_under(self.admin.tx, self.admin.tenant, self.user, self.agent, theirs)
        if self.agent is None:
            return [ordinary]
        return [
            replace(ordinary, read_only=one.read_only, manages=one.manage and bool(self.user), only=one.namespaces)
            for one in self.credentials or (Limits(),)
        ]


class Roster:
    """Each person followed by their agents, then the bots. For an admin's eyes."""

    def __init__(self, admin: AdminTransaction) -> None:
        tx, tenant_id = admin.tx, admin.tenant.id
        held: dict[str, list[Limits]] = defaultdict(list)
        for one in credentials.of_tenant(tx, tenant_id):
            if one.active(admin.now):
                held[one.agent_id].append(Limits(one.read_only, one.manage, one.namespaces))
        for trust in trusts.of_tenant(tx, tenant_id):
            held[trust.agent_id].append(Limits(trust.read_only))
        agents_of: dict[str | None, list[Agent]] = defaultdict(list)
        for agent in agents.of_tenant(tx, tenant_id):
            agents_of[agent.user_id].append(agent)
        filed: dict[str, list[Grant]] = defaultdict(list)
        for grant in grants.of_tenant(tx, tenant_id):
            is_broad = "*" in grant.subject or grant.subject.startswith("group:")
            filed["*" if is_broad else grant.subject].append(grant)
        self._named_by: dict[str, list[Holder]] = {}
        self._groups = groups.of_tenant(tx, tenant_id)
        self.holders: list[Holder] = []
        for user in [*users.of_tenant(tx, tenant_id), None]:
            self.holders += [Holder(admin, filed, user, None)] if user else []
            for agent in agents_of[user.id if user else None]:
                self.holders.append(Holder(admin, filed, user, agent, tuple(dict.fromkeys(held[agent.id]))))

    def why_no_effect(self, grant: Grant) -> str | None:
        """None if someone whom the grant names has its level. Only for grants on the team's own namespaces."""
        if grant.namespace.startswith("users/"):
            return "No wildcard matches a private namespace, so this grant has no effect."
        if grant.subject == "*":  # it also serves whoever joins later
            return None
        level, first = Level[grant.level.upper()], None
        if grant.subject not in self._named_by:
            self._named_by[grant.subject] = [holder for holder in self.holders if self._names(grant.subject, holder)]
        for holder in self._named_by[grant.subject]:
            limited_to = (name for one in holder.credentials for name in one.namespaces or ())
            places = [grant.namespace, *(name for name in limited_to if matches(grant.namespace, name))]
            verdicts = [holder.verdict(example_of(place)) for place in places]
            if any(verdict.level == level for verdict in verdicts):
                return None
            best = max(verdicts, key=lambda verdict: verdict.level)
            only = "only " if best.level < level else ""
            first = first or f"{holder.name} still has {only}`{best.level}` there: {best.reason}."
        return first or f"Nobody fits {grant.subject} yet, so this grant has no effect."

    def _names(self, subject: str, holder: Holder) -> bool:
        kind, _, name = subject.partition(":")
        if kind == "agent":
            return holder.agent is not None and matches(name, holder.name)
        named = self._groups.get(name, []) if kind == "group" else [subject]
        return holder.subject in named or (holder.user is not None and f"user:{holder.user.name}" in named)
