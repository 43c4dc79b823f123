"""Who may do what in which namespace, and the team's policies."""

from starlette.responses import Response

from memhold.auth.manage import grants, groups, matrix, policies
from memhold.server.console.desk import Desk, Page, address, admins_only


@admins_only
def access(desk: Desk) -> Response:
    return desk.show(
        "access",
        matrix=desk.ask(matrix.matrix, **desk.queried("who", "where")),
        grants=desk.ask(grants.listing)["grants"],
        groups=desk.ask(groups.listing)["groups"],
    )


@admins_only
def grant(desk: Desk) -> Response:
    made = desk.ask(grants.grant, **desk.filled("subject", "namespace", "level"))
    text = f"Granted `{made['level']}` on `{made['namespace']}` to `{made['subject']}`."
    return desk.done("/team/access", text, made["warnings"])


@admins_only
def revoke(desk: Desk) -> Response:
    ended = desk.ask(grants.revoke, **desk.filled("subject", "namespace"))
    undo = address("/team/grants", **desk.filled("subject", "namespace", "level"))
    text = f"Removed the grant on `{ended['namespace']}` to `{ended['subject']}`."
    return desk.done("/team/access", text, ended["warnings"], undo)


@admins_only
def policy_form(desk: Desk) -> Response:
    policy = desk.ask(policies.show)
    values = policy | {"secret_patterns": "\n".join(policy["secret_patterns"])}
    return desk.show("policies", values={"auto_sweep": False} | desk.form if desk.error else values)


@admins_only
def change_policy(desk: Desk) -> Response:
    patterns = [line for line in desk.form.get("secret_patterns", "").split("\n") if line.strip()]
    given = desk.filled("secrets", "time_zone")
    desk.ask(policies.change, secret_patterns=patterns, auto_sweep="auto_sweep" in desk.form, **given)
    return desk.done("/team/policies", "The policies are saved.")


PAGES = [
    Page("GET", "/team/access", access),
    Page("POST", "/team/grants", grant, access),
    Page("POST", "/team/grants/remove", revoke, access),
    Page("GET", "/team/policies", policy_form),
    Page("POST", "/team/policies", change_policy, policy_form),
]
