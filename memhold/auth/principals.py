"""Who is calling: a principal inside one tenant, or the operator."""

from dataclasses import dataclass, replace

from memhold.auth.access import Access, Level
from memhold.errors import Forbidden
from memhold.schemas.names import is_end_user
from memhold.storage import audit
from memhold.storage.accounts import agents, grants, groups, users
from memhold.storage.interface import Tx
from memhold.storage.records import Agent, AuditEntry, Author, Credential, Grant, Tenant, User


@dataclass(frozen=True)
class Operator:
    author = Author("(operator)")
    credential = None


@dataclass(frozen=True)
class IdentityProvider(Operator):
    """The author of the changes that a tenant's provider causes. It exists only inside `as_provider`'s transaction."""

    author = Author("(identity provider)")


@dataclass(frozen=True)
class Principal:
    """An agent acting through a credential, or a person at the console (no agent and no credential)."""

    tenant: Tenant
    user: User | None
    agent: Agent | None
    credential: Credential | None
    access: Access
    session_hash: str | None = None  # of the browser's session, if the person came through one
    minted: bool = False  # whether it came with a token that a key minted for an end user
    request_digest: str | None = None  # of this request and its `Idempotency-Key`, if it has one

    @property
    def author(self) -> Author:
        user_id = self.user.id if self.user else None
        if self.agent:
            return Author(self.agent.name, self.agent.id, user_id)
        # No agent can have a name like these.
        return Author(f"{self.user.name} (console)", None, user_id) if self.user else Operator.author

    @property
    def home(self) -> str:
        """Where a save without a namespace goes."""
        if self.access.end_user:
            return self.access.end_user
        if self.user:
            return f"users/{self.user.name}"
        return f"agents/{self.agent.name}" if self.agent else "shared"

    def confined_to(self, end_user: str) -> "Principal":
        """Reaches that end user's namespace and nothing else, and manages nothing."""
        return replace(self, access=replace(self.access, end_user=end_user, manages=False, tenant_admin=False))

    def can(self, namespace: str, level: Level) -> bool:
        return self.access.level(namespace) >= level

    def require(self, namespace: str, level: Level, action: str) -> Level:
        """Returns the caller's level. The refusal depends on rights alone, never on what the namespace holds."""
        verdict = self.access.explain(namespace)
        if verdict.level >= level:
            return verdict.level
        if is_end_user(namespace) and not self.access.end_user:
            remedy = "Only its agent reaches an end user's memories, through `client.for_user(ID)`."
        elif self.access.end_user:
            remedy = "An end user has one namespace, with the agent's level in its own."
        elif verdict.reason.startswith("this credential"):
            remedy = "Use a credential without that limit."
        else:
            subject = f"user:{self.user.name}" if self.user else f"agent:{self.author.name}"
            who = "its owner" if self.access.is_private(namespace) else "a tenant admin"
            wanted = Level.WRITE if level == Level.PROPOSE else level
            remedy = f"Ask {who} for the grant: memhold acl grant {subject} {namespace} {wanted}"
            if "/" not in namespace and not verdict.level and self.can(f"projects/{namespace}", level):
                remedy = f"If you meant a project, its namespace is projects/{namespace}. {remedy}"
        raise Forbidden(
            f"{self.author.name} may not {action} in {namespace}: that needs `{level}`, and it has "
            f"`{verdict.level}` ({verdict.reason}). {remedy}"
        )

    def wrote(self, author: Author) -> bool:
        """An agent's own work; for a managing person, also that of all their agents."""
        if self.agent and author.agent_id == self.agent.id:
            return True
        return self.access.manages and self.user is not None and author.user_id == self.user.id


Actor = Principal | Operator


def for_agent(tx: Tx, tenant: Tenant, agent: Agent, credential: Credential | None = None) -> Principal:
    """Without a credential: what an ordinary key of this agent would have."""
    return _load(tx, tenant, users.get(tx, agent.user_id) if agent.user_id else None, agent, credential)


def for_person(tx: Tx, tenant: Tenant, user: User) -> Principal:
    return _load(tx, tenant, user, None, None)


def for_operator(tenant: Tenant) -> Principal:
    """Reaches every namespace. Only for the operator's export and import of a whole tenant."""
    return Principal(tenant, None, None, None, Access(operator=True))


def access_under(tx: Tx, tenant: Tenant, user: User | None, agent: Agent | None, given: tuple[Grant, ...]) -> Access:
    """For weighing many people and agents against grants that were read once."""
    return _load(tx, tenant, user, agent, None, given).access


def _load(
    tx: Tx,
    tenant: Tenant,
    user: User | None,
    agent: Agent | None,
    credential: Credential | None,
    given: tuple[Grant, ...] | None = None,
) -> Principal:
    access = Access(
        grants=tuple(grants.of_tenant(tx, tenant.id)) if given is None else given,
        bots=frozenset(agents.bot_names(tx, tenant.id)),
        user=user.name if user else None,
        user_groups=frozenset(groups.of_member(tx, user.id) if user else ()),
        user_agents=frozenset([own.name for own in agents.of_user(tx, user.id)] if user else ()),
        agent=agent.name if agent else None,
        agent_groups=frozenset(groups.of_member(tx, agent.id) if agent else ()),
        manages=user is not None and (agent is None or (credential is not None and credential.manage)),
        tenant_admin=user is not None and user.role == "admin",
        guest=user is not None and user.role == "guest",
        narrow=agent is not None and agent.narrow,
        read_only=credential is not None and credential.read_only,
        only=credential.namespaces if credential else None,
    )
    return Principal(tenant, user, agent, credential, access)


def record(
    tx: Tx,
    actor: Actor,
    now: float,
    tenant_id: str,
    action: str,
    target: str,
    namespace: str | None = None,
    **detail: object,
) -> None:
    """Adds a change to the audit log of the database that `tx` is on. `detail` holds no memory's text."""
    credential_id = actor.credential.id if actor.credential else None
    audit.append(tx, AuditEntry(now, tenant_id, actor.author, credential_id, action, target, namespace, detail))
