"""Trusting a CI system's identity tokens for one bot, so that a pipeline needs no stored key."""

from memhold.auth.context import Context
from memhold.auth.manage import agents as agent_cases
from memhold.auth.manage import users as user_cases
from memhold.auth.manage.transaction import AdminTransaction, await_replication, changing, viewing
from memhold.auth.principals import Actor
from memhold.auth.sso import discovery
from memhold.clock import iso
from memhold.errors import Conflict, Invalid, NotFound, QuotaExceeded
from memhold.schemas.accounts import InTenant
from memhold.schemas.sso import CiTrustId, CiTrustList, CiTrustRemoved, CiTrustView, NewCiTrust
from memhold.storage.accounts import agents, credentials, trusts
from memhold.storage.accounts.trusts import CiTrust
from memhold.storage.records import new_id

MOST_TRUSTS = 100
_ACTION = "manage the trust in CI systems"
_NOT_ABOUT_THE_JOB = {"iss", "aud", "exp", "nbf", "iat", "jti"}
# Everyone on these services gets tokens from one issuer, for any audience that they ask for.
_OWNER_CLAIMS = {
    "https://token.actions.githubusercontent.com": (
        "repository",
        "repository_id",
        "repository_owner",
        "repository_owner_id",
        "enterprise_id",
        "workflow_ref",
        "sub",
    ),
    "https://gitlab.com": ("project_path", "project_id", "namespace_path", "namespace_id", "sub"),
}


def add(context: Context, actor: Actor, request: NewCiTrust) -> CiTrustView:
    """Makes the bot if it is new."""
    with viewing(context, actor, request.tenant) as admin:
        admin.require_admin(_ACTION)
    issuer = discovery.confirm_issuer(context.outbound, request.issuer).issuer
    _require_specific(issuer, request.claims)
    with changing(context, actor, request.tenant) as admin:
        admin.require_admin(_ACTION)
        user_cases.require_lasting(admin, "this trust")
        if len(trusts.of_tenant(admin.tx, admin.tenant.id)) >= MOST_TRUSTS:
            raise QuotaExceeded(f"A tenant holds at most {MOST_TRUSTS} trusts. Remove one: memhold trust remove ID")
        audience = _audience(admin, issuer, request.audience)
        bot = agents.named(admin.tx, admin.tenant.id, request.agent) or agent_cases.make(admin, request.agent, None)
        if bot.user_id is not None:
            raise Conflict(
                f"{bot.name} is a person's agent, and a CI system may act only as a bot. Choose another name."
            )
        trust = CiTrust(
            new_id("ci"), bot.tenant_id, bot.id, issuer, audience, request.claims, request.read_only, admin.now
        )
        trusts.insert(admin.tx, trust)
        claims = [f"{name}={value}" for name, value in trust.claims.items()]
        admin.record("trust.add", trust.id, agent=bot.name, issuer=issuer, audience=audience, claims=claims)
    return _view(trust, bot.name)


def listing(context: Context, actor: Actor, request: InTenant) -> CiTrustList:
    with viewing(context, actor, request.tenant) as admin:
        admin.require_admin(_ACTION)
        names = {agent.id: agent.name for agent in agents.of_tenant(admin.tx, admin.tenant.id)}
        found = trusts.of_tenant(admin.tx, admin.tenant.id)
    return CiTrustList(trusts=[_view(trust, names[trust.agent_id]) for trust in found])


def remove(context: Context, actor: Actor, request: CiTrustId) -> CiTrustRemoved:
    """The access tokens that it gave out end too."""
    with changing(context, actor, request.tenant) as admin:
        admin.require_admin(_ACTION)
        if request.id not in (trust.id for trust in trusts.of_tenant(admin.tx, admin.tenant.id)):
            raise NotFound(f"{admin.tenant.name} has no trust with that id. See `memhold trust list`.")
        if credential_id := trusts.credential_of(admin.tx, request.id):
            credentials.revoke(admin.tx, credential_id, admin.now)
        trusts.delete(admin.tx, request.id)
        admin.record("trust.remove", request.id)
    return CiTrustRemoved(id=request.id, warnings=await_replication(context))


def _require_specific(issuer: str, claims: dict[str, str]) -> None:
    if wrong := sorted(_NOT_ABOUT_THE_JOB.intersection(claims)):
        raise Invalid(f"`{wrong[0]}` is checked already. Name claims that identify the job, such as its repository.")
    if any("*" in value for value in claims.values()):
        raise Invalid("Claims are matched exactly, and `*` is no wildcard. Leave a claim out to allow any value.")
    if (owners := _OWNER_CLAIMS.get(issuer)) and not claims.keys() & set(owners):
        raise Invalid(f"Anyone's job at {issuer} could match these claims. Add one of: {', '.join(owners)}.")


def _audience(admin: AdminTransaction, issuer: str, chosen: str | None) -> str:
    """An audience belongs to one tenant, so that no other can trust the same jobs and be sent their work."""
    reserved = f"{admin.context.public_url}/ci/"
    own = reserved + admin.tenant.name
    audience = chosen or own
    foreign = audience.startswith(reserved) and not f"{audience}/".startswith(f"{own}/")
    if foreign or any(trust.tenant_id != admin.tenant.id for trust in trusts.for_audience(admin.tx, issuer, audience)):
        raise Conflict(f"That audience is not free for this team. Use {own}, or something that starts with {own}/.")
    return audience


def _view(trust: CiTrust, agent: str) -> CiTrustView:
    return CiTrustView(
        id=trust.id,
        agent=agent,
        issuer=trust.issuer,
        audience=trust.audience,
        claims=trust.claims,
        read_only=trust.read_only,
        created_at=iso(trust.created_at),
    )
