"""Setting up a tenant's provider."""

from contextlib import suppress
from dataclasses import asdict, replace

from memhold.auth.context import Context
from memhold.auth.manage import groups as group_cases
from memhold.auth.manage import users as user_cases
from memhold.auth.manage.transaction import AdminTransaction, await_replication, changing, viewing
from memhold.auth.principals import Actor
from memhold.auth.sealing import CannotUnseal
from memhold.auth.sso import discovery
from memhold.auth.sso.discovery import Endpoints
from memhold.clock import DAY, iso, iso_or_none
from memhold.errors import Conflict, Forbidden, Invalid, NotFound
from memhold.outbound import FetchFailed
from memhold.periods import duration
from memhold.schemas.accounts import InTenant
from memhold.schemas.sso import ProviderView, SsoChange, SsoSettings, SsoTestLink
from memhold.storage.accounts import scim, sso, tenants, users
from memhold.storage.accounts.sso import ProviderOptions, SsoProvider
from memhold.storage.interface import Tx

TEST_LINK_SECONDS = 3600
_ACTION = "set up company sign-in"
_NAMED = 10


def callback_url(context: Context, team: str | None) -> str:
    return f"{context.public_url}/sso/callback" + (f"/{team}" if team else "")


def redirect_uri(context: Context, tx: Tx, provider: SsoProvider | None) -> str:
    """At a tenant's own, its provider's codes cannot be taken for another provider's (RFC 9700 §4.4.2.2)."""
    tenant = tenants.get(tx, provider.tenant_id) if provider and provider.options.own_redirect_uri else None
    return callback_url(context, tenant.name if tenant else None)


def required_provider(tx: Tx, tenant_id: str) -> SsoProvider:
    if provider := sso.provider(tx, tenant_id):
        return provider
    raise NotFound("This team has no company sign-in. An admin can set it up: memhold sso set --help")


def client_secret(context: Context, provider: SsoProvider) -> str:
    return context.sealer.unseal(provider.sealed_secret, _secret_purpose(provider))


def sign_in_endpoints(endpoints: Endpoints) -> Endpoints:
    if endpoints.authorization is None or endpoints.token is None:
        raise FetchFailed("its discovery document has no authorization or token endpoint")
    return endpoints


def show(context: Context, actor: Actor, request: InTenant) -> SsoSettings:
    with viewing(context, actor, request.tenant) as admin:
        admin.require_admin(_ACTION)
        return _settings(admin)


def change(context: Context, actor: Actor, request: SsoChange) -> SsoSettings:
    """A new issuer must answer before it is stored."""
    with viewing(context, actor, request.tenant) as admin:
        admin.require_admin(_ACTION)
        seen = sso.provider(admin.tx, admin.tenant.id)
    issuer = request.issuer
    if issuer and (seen is None or issuer != seen.issuer):
        try:
            issuer = sign_in_endpoints(discovery.confirm_issuer(context.outbound, issuer)).issuer
        except FetchFailed as error:
            raise Invalid(f"The issuer {issuer} cannot sign people in: {error.message}.") from None
    with changing(context, actor, request.tenant) as admin:
        admin.require_admin(_ACTION)
        user_cases.require_lasting(admin, "this set-up")
        old = sso.provider(admin.tx, admin.tenant.id)
        new = _with_client(admin, old, issuer, request)
        given = request.model_dump(mode="json", exclude_none=True, include=set(asdict(new.options)))
        new = _with_requirement(admin, replace(new, options=replace(new.options, **given)), old, request)
        for name in sorted(set(new.options.groups.values())):
            group_cases.ensure(admin, name)
        sso.put_provider(admin.tx, new)
        before, after = _view(old).as_json() if old else {}, _view(new).as_json()
        changed = [name for name in after if name != "tested_at" and after[name] != before.get(name)]
        changed += ["client_secret"] if request.client_secret else []
        admin.record("sso.change", admin.tenant.name, issuer=new.issuer, required=after["required"], changed=changed)
        settings = _settings(admin)
    return settings.model_copy(update={"warnings": await_replication(context, *settings.warnings)})


def remove(context: Context, actor: Actor, request: InTenant) -> SsoSettings:
    """Passwords work again. People's identities are kept, and count again if the same issuer comes back."""
    with changing(context, actor, request.tenant) as admin:
        admin.require_admin(_ACTION)
        provider = required_provider(admin.tx, admin.tenant.id)
        sso.delete_provider(admin.tx, admin.tenant.id)
        admin.record("sso.remove", admin.tenant.name, issuer=provider.issuer)
        settings = _settings(admin)
    note = "People who have no password now need a reset link from the operator: memhold user reset NAME"
    return settings.model_copy(update={"warnings": await_replication(context, note)})


def link_for_test(context: Context, actor: Actor, request: InTenant) -> SsoTestLink:
    """Whoever opens it signs in at the provider, and sees what would become of them. No account is made or changed."""
    with viewing(context, actor, request.tenant) as admin:
        admin.require_admin(_ACTION)
        required_provider(admin.tx, admin.tenant.id)
    expires_at = admin.now + TEST_LINK_SECONDS
    ticket = context.sealer.seal(str(expires_at), f"sso-test {admin.tenant.id}")
    return SsoTestLink(url=f"{context.public_url}/sso/{admin.tenant.name}?test={ticket}", expires_at=iso(expires_at))


def require_test_ticket(context: Context, tenant_id: str, ticket: str) -> None:
    with suppress(CannotUnseal):
        if context.clock() < float(context.sealer.unseal(ticket, f"sso-test {tenant_id}")):
            return
    raise Forbidden("This test link has expired, or is not for this team. Make a new one: memhold sso test")


def concerns(tx: Tx, provider: SsoProvider) -> list[str]:
    """What an admin should know about a set-up that is valid but may not do what they expect."""
    found = []
    if provider.tested_at is None:
        found.append("No sign-in through this provider has worked yet. Try one: memhold sso test")
    if not provider.options.domains and scim.token_of(tx, provider.tenant_id) is None:
        found.append("No domain is allowed, so only people who are invited, provisioned or linked can sign in.")
    if provider.required_at is not None:
        linked = sso.linked_users(tx, provider.tenant_id)
        people = [user for user in users.of_tenant(tx, provider.tenant_id) if not user.suspended_by]
        left_out = [user.name for user in people if user.id not in linked and not scim.record_of(tx, user.id)]
        if left_out:
            names = _some(left_out)
            found.append(f"Without a linked company account, these need an invitation or a reset link: {names}.")
    return found + provisioning_concerns(tx, provider.tenant_id)


def provisioning_concerns(tx: Tx, tenant_id: str) -> list[str]:
    """A provider is told that a deactivation worked even if the person has another account, which it cannot see."""
    provisioned = set(scim.user_ids(tx, tenant_id)) if scim.token_of(tx, tenant_id) else set()
    people = users.of_tenant(tx, tenant_id) if provisioned else []
    if beyond := [user.name for user in people if user.id not in provisioned and not user.suspended_by]:
        return [f"The provider cannot deactivate these people, whom it has not provisioned: {_some(beyond)}."]
    return []


def _some(names: list[str]) -> str:
    return ", ".join(names[:_NAMED]) + (" and others" if len(names) > _NAMED else "")


def _secret_purpose(provider: SsoProvider) -> str:
    return f"sso-secret {provider.tenant_id} {provider.issuer}"


def _with_client(
    admin: AdminTransaction, old: SsoProvider | None, issuer: str | None, request: SsoChange
) -> SsoProvider:
    if admin.tenant.name == "callback":
        raise Conflict("A team called `callback` cannot have company sign-in: /sso/callback is the redirect URI.")
    issuer = issuer or (old.issuer if old else None)
    client_id = request.client_id or (old.client_id if old else None)
    if old and request.client_secret is None and (issuer, client_id) == (old.issuer, old.client_id):
        return old
    # The stored secret is never sent to a new issuer, which would be a way to read it.
    if not issuer or not client_id or request.client_secret is None:
        raise Invalid("A new provider or client needs all of `issuer`, `client_id` and `client_secret`.")
    secret = request.client_secret.get_secret_value().strip()
    if not secret or not secret.isprintable():
        raise Invalid("`client_secret` should be one line of text.")
    new = SsoProvider(admin.tenant.id, issuer, client_id, "", old.options if old else ProviderOptions())
    if old:
        tested_at = old.tested_at if (issuer, client_id) == (old.issuer, old.client_id) else None
        new = replace(new, required_at=old.required_at, max_age=old.max_age, tested_at=tested_at)
    return replace(new, sealed_secret=admin.context.sealer.seal(secret, _secret_purpose(new)))


def _with_requirement(
    admin: AdminTransaction, new: SsoProvider, old: SsoProvider | None, request: SsoChange
) -> SsoProvider:
    max_age = new.max_age if request.max_age is None else _max_age(request.max_age)
    if not (new.required_at is not None if request.required is None else request.required):
        if request.required is None and max_age is not None:
            raise Invalid("`max_age` applies only while company sign-in is required. Require it too.")
        return replace(new, required_at=None, max_age=None)
    if admin.user and (old is None or old.required_at is None or old.issuer != new.issuer):
        own = sso.identity_of(admin.tx, admin.user.id)
        if own is None or own.issuer != new.issuer:
            raise Conflict(
                "Requiring this provider would lock you out. Leave it optional, link your own company account under "
                "My account, and then require it."
            )
    # A new limit counts from now, so that setting it signs nobody out at once.
    restarts = new.required_at is None or (new.max_age is None and max_age is not None)
    return replace(new, required_at=admin.now if restarts else new.required_at, max_age=max_age)


def _max_age(text: str) -> float | None:
    if text.strip().lower() in ("never", ""):
        return None
    seconds = duration(text)
    if seconds is None or not 60 <= seconds <= 3650 * DAY:
        raise Invalid("`max_age` should be a duration from 1m to 10y, such as 12h or 30d; or never.")
    return seconds


def _spelled(seconds: float | None) -> str:
    if seconds is None:
        return "never"
    size, unit = next(pair for pair in ((DAY, "d"), (3600, "h"), (60, "m"), (1, "s")) if seconds % pair[0] == 0)
    return f"{int(seconds // size)}{unit}"


def _view(provider: SsoProvider) -> ProviderView:
    return ProviderView(
        issuer=provider.issuer,
        client_id=provider.client_id,
        **asdict(provider.options),
        required=provider.required_at is not None,
        max_age=_spelled(provider.max_age),
        tested_at=iso_or_none(provider.tested_at),
    )


def _settings(admin: AdminTransaction) -> SsoSettings:
    provider = sso.provider(admin.tx, admin.tenant.id)
    return SsoSettings(
        provider=_view(provider) if provider else None,
        redirect_uri=redirect_uri(admin.context, admin.tx, provider),
        sign_in_url=f"{admin.context.public_url}/sso/{admin.tenant.name}",
        warnings=concerns(admin.tx, provider) if provider else [],
    )
