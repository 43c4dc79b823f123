"""The people of a team, and its groups."""

from starlette.responses import Response

from memhold.auth.manage import agents, groups, users
from memhold.auth.people import links
from memhold.server.console.desk import Desk, Page, admins_only


@admins_only
def people(desk: Desk) -> Response:
    return desk.show(
        "people",
        people=desk.ask(users.listing)["users"],
        agents=desk.ask(agents.listing)["agents"],
        groups=desk.ask(groups.listing)["groups"],
    )


@admins_only
def invite(desk: Desk) -> Response:
    name = desk.form.get("name", "").strip().lower()
    return desk.show("invitation", link=desk.ask(links.invite, name=name, **desk.filled("role")))


@admins_only
def set_role(desk: Desk) -> Response:
    own = desk.person.user is not None and desk.path["name"] == desk.person.user.name
    if own:
        desk.confirm("Stop being an admin?", "Only another admin can make you one again.", "Become a member")
    changed = desk.ask(users.set_role, name=desk.path["name"], **desk.filled("role"))
    role = "an admin" if changed["role"] == "admin" else "a member"
    return desk.done("/" if own else "/team", f"{changed['name']} is now {role}.", changed["warnings"])


@admins_only
def remove(desk: Desk) -> Response:
    desk.confirm(
        f"Remove {desk.path['name']} from the team?",
        "Their sign-in, agents, keys and grants end at once. What they shared stays, "
        "and nobody can read what they kept private.",
        "Remove from the team",
    )
    removed = desk.ask(users.remove, name=desk.path["name"])
    return desk.done("/team", f"Removed {removed['name']}.", removed["warnings"])


@admins_only
def create_group(desk: Desk) -> Response:
    made = desk.ask(groups.create, name=desk.form.get("group", "").strip().lower())
    return desk.done("/team", f"Made the group {made['name']}.")


@admins_only
def delete_group(desk: Desk) -> Response:
    desk.confirm(f"Delete the group {desk.path['name']}?", "Every grant to it goes too.", "Delete group")
    deleted = desk.ask(groups.delete, name=desk.path["name"])
    return desk.done("/team", f"Deleted the group {deleted['name']}.", deleted["warnings"])


@admins_only
def change_members(desk: Desk) -> Response:
    leaving = "remove" in desk.form
    use_case = groups.remove_member if leaving else groups.add_member
    changed = desk.ask(use_case, name=desk.path["name"], **desk.filled("member"))
    text = f"{changed['member']} is {'no longer' if leaving else 'now'} in {changed['name']}."
    return desk.done("/team", text, changed["warnings"])


PAGES = [
    Page("GET", "/team", people),
    Page("POST", "/team/invite", invite, people),
    Page("POST", "/team/people/{name}/role", set_role, people),
    Page("POST", "/team/people/{name}/remove", remove, people),
    Page("POST", "/team/groups", create_group, people),
    Page("POST", "/team/groups/{name}/delete", delete_group, people),
    Page("POST", "/team/groups/{name}/members", change_members, people),
]
