"""Who may do what in which namespace, and the team's policies."""

from collections.abc import Sequence

from starlette.responses import Response

from memhold.auth.manage import agents, grants, groups, matrix, policies, users
from memhold.errors import Invalid
from memhold.schemas.base import Reply
from memhold.server.console.page_context import Page, PageContext, address, admins_only


@admins_only
def access(context: PageContext) -> Response:
    return context.show(
        "access",
        matrix=context.call(matrix.matrix, **context.queried("who", "where")),
        groups=context.call(groups.listing).groups,
    )


@admins_only
def grant(context: PageContext) -> Response:
    made = context.call(grants.grant, subject=_subject(context), **context.filled("namespace", "level"))
    text = f"Granted `{made.level}` on `{made.namespace}` to `{made.subject}`."
    return context.done("/team/access", text, made.warnings)


def _subject(context: PageContext) -> str | None:
    """A plain name will do, if only one person, agent or group has it."""
    typed = context.form.get("subject", "").strip().lower()
    if not typed or typed == "*" or ":" in typed:
        return typed or None
    known: dict[str, Sequence[Reply]] = {
        "user": context.call(users.listing).users,
        "agent": context.call(agents.listing).agents,
        "group": context.call(groups.listing).groups,
    }
    found = [f"{kind}:{typed}" for kind, listed in known.items() if typed in [dict(one)["name"] for one in listed]]
    if len(found) > 1:
        raise Invalid(f"Several have that name. Type {' or '.join(found)}.")
    if not found:
        raise Invalid("`subject` is no person, agent or group of this team.")
    return found[0]


@admins_only
def revoke(context: PageContext) -> Response:
    ended = context.call(grants.revoke, **context.filled("subject", "namespace"))
    undo = address("/team/grants", **context.filled("subject", "namespace", "level"))
    text = f"Removed the grant on `{ended.namespace}` to `{ended.subject}`."
    return context.done("/team/access", text, ended.warnings, undo)


@admins_only
def policy_form(context: PageContext) -> Response:
    policy = context.call(policies.show)
    values = dict(policy) | {"secret_patterns": "\n".join(policy.secret_patterns)}
    values |= {f"share-{kind}": True for kind in policy.share}
    return context.show("policies", values={"auto_sweep": False} | context.form if context.error else values)


@admins_only
def change_policy(context: PageContext) -> Response:
    patterns = [line for line in context.form.get("secret_patterns", "").split("\n") if line.strip()]
    given = context.filled("secrets", "time_zone")
    ticked = {name: name in context.form for name in ("auto_sweep", "propose")}
    share = [name.removeprefix("share-") for name in context.form if name.startswith("share-")]
    context.call(policies.change, secret_patterns=patterns, share=share, **ticked, **given)
    return context.done("/team/policies", "The policies are saved.")


PAGES = [
    Page("GET", "/team/access", access),
    Page("POST", "/team/grants", grant, access),
    Page("POST", "/team/grants/remove", revoke, access),
    Page("GET", "/team/policies", policy_form),
    Page("POST", "/team/policies", change_policy, policy_form),
]
