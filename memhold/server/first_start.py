"""With no MEMHOLD_OPERATOR_KEY, the first start makes what one person needs, and keeps the keys in the data folder."""

from memhold import local_files
from memhold.auth.context import Context
from memhold.auth.manage import keys, tenants, users
from memhold.auth.people import links
from memhold.auth.principals import Operator
from memhold.auth.tokens import OPERATOR_PREFIX, new_secret
from memhold.errors import CannotStart, Conflict
from memhold.schemas.accounts import Invitation, NewUser, TenantName
from memhold.schemas.keys import NewKey
from memhold.server.settings import Settings
from memhold.storage.accounts import sso
from memhold.storage.accounts import tenants as tenant_rows
from memhold.storage.accounts import users as user_rows

TENANT, OWNER, OWNER_AGENT = "default", "owner", "owner-cli"


def operator_key(context: Context, settings: Settings) -> str:
    if settings.operator_key:
        return settings.operator_key.get_secret_value()
    path = settings.data / local_files.OPERATOR_KEY
    if key := local_files.read(path):
        return key
    if settings.database_url:
        with context.store.accounts.read() as tx:
            if tenant_rows.every(tx):
                raise CannotStart(
                    "This database is in use, and this node has no operator key. Set MEMHOLD_OPERATOR_KEY, the same "
                    f"on every node. A first start keeps its key in {local_files.OPERATOR_KEY}, in its data folder."
                )
    # The operator's key is written last, so a first start that is cut short is taken up again.
    _make_owner(context, settings)
    local_files.write_private(path, key := new_secret(OPERATOR_PREFIX))
    return key


def _make_owner(context: Context, settings: Settings) -> None:
    with context.store.accounts.read() as tx:
        tenant = tenant_rows.named(tx, TENANT)
        people = [user.name for user in user_rows.of_tenant(tx, tenant.id)] if tenant else []
        in_use = OWNER not in people and (people or any(t.name != TENANT for t in tenant_rows.every(tx)))
    if in_use:
        return
    if tenant is None:
        tenants.create(context, Operator(), TenantName(name=TENANT))
    if not people:
        users.add(context, Operator(), NewUser(tenant=TENANT, name=OWNER, role="admin"))
    key = NewKey(tenant=TENANT, agent=OWNER_AGENT, user=OWNER, manage=True, label="first start")
    local_files.write_private(settings.data / local_files.OWNER_KEY, keys.create(context, Operator(), key).token)


def is_pending(settings: Settings) -> bool:
    """Whether this is the first start. Ask before `operator_key`, which completes it."""
    return not settings.operator_key and not local_files.read(settings.data / local_files.OPERATOR_KEY)


def console_link(context: Context) -> str | None:
    """An invitation for the owner. None if the accounts came from a backup in which there is none to invite."""
    with context.store.accounts.read() as tx:
        tenant = tenant_rows.named(tx, TENANT)
        owner = user_rows.named(tx, tenant.id, OWNER) if tenant else None
        if owner is None or sso.identity_of(tx, owner.id):
            return None
    try:
        invitation = links.invite(context, Operator(), Invitation(tenant=TENANT, name=OWNER, expires="1d"))
    except Conflict:
        return None
    return context.public_url + invitation.path


def greeting(settings: Settings, link: str | None = None) -> str:
    lines = [f"memhold is serving MCP at {settings.mcp_url}", f"Data: {settings.data_place}", ""]
    if settings.operator_key:
        lines += [
            "With MEMHOLD_URL set, and the operator key in MEMHOLD_TOKEN:",
            "  memhold tenant create NAME",
            "  memhold key create AGENT --tenant NAME",
            "  memhold user invite PERSON --tenant NAME --role admin   # a link into the console",
            f"The operator's page is {settings.url}/operator",
        ]
    else:
        if link:
            lines += ["To open the console, choose a password at this link. It works once, for a day:", f"  {link}", ""]
        else:
            lines += [f"The console is at {settings.url}/ (no password yet? run `memhold user invite {OWNER}`)", ""]
        lines += [
            "In another terminal:",
            '  memhold save "We deploy on Tuesdays"',
            '  memhold search "when do we deploy"',
            "  memhold setup claude-code                  # or cursor, vscode, --all",
            f"  memhold key create my-agent --user {OWNER}   # a key for any other client",
        ]
    return "\n".join([*lines, "To connect a client, give it the URL above and the header `Authorization: Bearer KEY`."])
