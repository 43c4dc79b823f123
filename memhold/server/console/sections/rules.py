"""Who may do what in which namespace, and the team's policies."""

from starlette.responses import Response

from memhold.auth.manage import grants, groups, matrix, policies
from memhold.server.console.page_context import Page, PageContext, address, admins_only


@admins_only
def access(context: PageContext) -> Response:
    return context.show(
        "access",
        matrix=context.call(matrix.matrix, **context.queried("who", "where")),
        grants=context.call(grants.listing).grants,
        groups=context.call(groups.listing).groups,
    )


@admins_only
def grant(context: PageContext) -> Response:
    made = context.call(grants.grant, **context.filled("subject", "namespace", "level"))
    text = f"Granted `{made.level}` on `{made.namespace}` to `{made.subject}`."
    return context.done("/team/access", text, made.warnings)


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
