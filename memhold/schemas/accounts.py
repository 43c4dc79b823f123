"""Tenants, their policies, people, agents and groups."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, SerializerFunctionWrapHandler, model_serializer

from memhold.periods import TimeZone
from memhold.schemas.base import LARGEST_ID, Arguments, Label, Number, Omitted, Reply, lower_case
from memhold.schemas.captures import Kind, Kinds
from memhold.schemas.names import Name, Patterns
from memhold.schemas.sign_in import NewPassword

Role = Literal["admin", "member", "guest"]
SignInMethod = Literal["company", "password", "provisioned", "invited", "none"]
QuotaLimit = Annotated[Number, Field(ge=0, le=LARGEST_ID, description="0 removes the limit.")]


class InTenant(Arguments):
    """Only the operator of several tenants needs to name one."""

    tenant: Name | None = None


class Named(InTenant):
    name: Name


class Removed(Reply):
    name: str
    warnings: list[str]


class Caller(Reply):
    """Whose credential a request carried. For the operator, only `operator` is present."""

    operator: bool
    tenant: Omitted[str] = None
    agent: str | None = None
    user: str | None = None
    role: Role | None = None
    credential: str | None = None
    manages: Omitted[bool] = None

    @model_serializer(mode="wrap")
    def _without_a_tenant(self, serialize: SerializerFunctionWrapHandler):  # type: ignore[no-untyped-def]
        # A return annotation would replace this model's fields in its JSON schema.
        return {"operator": True} if self.operator else serialize(self)


class TenantName(Arguments):
    name: Name


class TenantChange(TenantName):
    suspended: bool | None = None
    max_memories: QuotaLimit | None = None
    max_bytes: QuotaLimit | None = None
    max_agents: QuotaLimit | None = None


class QuotaView(Reply):
    """Null is no limit."""

    memories: int | None
    bytes: int | None
    agents: int | None


class QuotaUse(Reply):
    memories: int
    bytes: int
    agents: int


class TenantView(Reply):
    id: str
    name: str
    created_at: str
    suspended: bool
    quota: QuotaView


class TenantList(Reply):
    tenants: list[TenantView]


class TenantUsage(TenantView):
    usage: QuotaUse


class TenantChanged(TenantView):
    warnings: list[str]


class TenantDeleted(Removed):
    id: str


class PolicyChange(InTenant):
    secrets: Literal["redact", "refuse"] | None = None
    secret_patterns: Annotated[tuple[Annotated[str, Field(max_length=500)], ...], Field(max_length=50)] | None = None
    time_zone: TimeZone | None = None
    auto_sweep: bool | None = None
    share: Annotated[Kinds | None, Field(description="The kinds of capture that go to their project")] = None
    propose: Annotated[bool | None, Field(description="Shared captures wait for a review")] = None


class PolicyView(Reply):
    secrets: Literal["redact", "refuse"]
    secret_patterns: list[str]
    time_zone: str
    auto_sweep: bool
    share: list[Kind]
    propose: bool


class NewUser(Named):
    role: Role = "member"
    password: NewPassword | None = None


class RoleChange(Named):
    role: Role


class UserView(Reply):
    id: str
    name: str
    role: Role
    created_at: str
    suspended: bool


class ListedUser(UserView):
    groups: list[str]
    sign_in: SignInMethod


class UserList(Reply):
    users: list[ListedUser]


class UserChanged(UserView):
    warnings: list[str]


class UserRemoved(Removed):
    agents: list[str]


class Invitation(Named):
    role: Role | None = None
    expires: Label = "7d"
    projects: Annotated[
        Patterns | None, Field(description="What a guest reaches: projects' names, `shared`, or namespaces with a /")
    ] = None
    level: Annotated[Literal["read", "propose", "write"], Field(description="A guest's level there")] = "write"


class PasswordReset(Named):
    clear_totp: bool = False
    expires: Label = "1d"


class IssuedLink(Reply):
    """`path` goes after the public URL, and is shown only once."""

    name: str
    role: Role
    path: str
    expires_at: str
    warnings: list[str]


class NewAgent(Named):
    user: Name | None = None


class AgentView(Reply):
    """`user` is null for a bot."""

    id: str
    name: str
    user: str | None
    created_at: str
    narrow: bool = False


class AgentList(Reply):
    agents: list[AgentView]


class Membership(Named):
    member: Annotated[
        str,
        Field(max_length=80, description="user:NAME or agent:NAME. A bare name is a user's, or else an agent's."),
        BeforeValidator(lower_case),
    ]


class GroupView(Reply):
    name: str
    members: list[str]


class GroupList(Reply):
    groups: list[GroupView]


class MembershipChanged(Reply):
    name: str
    member: str
    warnings: list[str]
