"""The people of a team, and its groups."""

from starlette.responses import Response

from memhold.auth.manage import agents, grants, groups, users
from memhold.auth.people import links
from memhold.errors import Invalid
from memhold.memory.upkeep import status
from memhold.server.console.page_context import Page, PageContext, admins_only

_ROLES = {"admin": "an admin", "member": "a member", "guest": "a guest"}


@admins_only
def people(context: PageContext) -> Response:
    return context.show(
        "people",
        people=context.call(users.listing).users,
        agents=context.call(agents.listing).agents,
        groups=context.call(groups.listing).groups,
        grants=context.call(grants.listing).grants,
        projects=[name for name in context.call(status.status).namespaces if name.startswith("projects/")],
    )


@admins_only
def invite(context: PageContext) -> Response:
    ticked = [name.removeprefix("into-") for name in context.form if name.startswith("into-")]
    projects = [*ticked, *context.form.get("projects", "").replace(",", " ").split()]
    if context.form.get("role") == "guest" and not projects:
        raise Invalid("Choose at least one project for the guest, who reaches nothing else.")
    link = context.call(links.invite, projects=projects or None, **context.filled("name", "role", "level"))
    granted = [grant for grant in context.call(grants.listing).grants if grant.subject == f"user:{link.name}"]
    return context.show("invitation", link=link, granted=granted)


@admins_only
def set_role(context: PageContext) -> Response:
    own = context.person.user is not None and context.path["name"] == context.person.user.name
    if own:
        context.confirm("Stop being an admin?", "Only another admin can make you one again.", "Step down")
    changed = context.call(users.set_role, name=context.path["name"], **context.filled("role"))
    role = _ROLES[changed.role]
    return context.done("/" if own else "/team", f"{changed.name} is now {role}.", changed.warnings)


@admins_only
def suspend(context: PageContext) -> Response:
    changed = context.call(users.suspend, name=context.path["name"])
    return context.done("/team", f"Suspended {changed.name}.", changed.warnings, f"/team/people/{changed.name}/resume")


@admins_only
def resume(context: PageContext) -> Response:
    changed = context.call(users.resume, name=context.path["name"])
    return context.done("/team", f"{changed.name} is no longer suspended.", changed.warnings)


@admins_only
def remove(context: PageContext) -> Response:
    context.confirm(
        f"Remove {context.path['name']} from the team?",
        "Their sign-in, agents, keys and grants end at once. What they shared stays, "
        "and nobody can read what they kept private.",
        "Remove from the team",
    )
    removed = context.call(users.remove, name=context.path["name"])
    return context.done("/team", f"Removed {removed.name}.", removed.warnings)


@admins_only
def create_group(context: PageContext) -> Response:
    made = context.call(groups.create, name=context.form.get("group", ""))
    return context.done("/team", f"Made the group {made.name}.")


@admins_only
def delete_group(context: PageContext) -> Response:
    context.confirm(f"Delete the group {context.path['name']}?", "Every grant to it goes too.", "Delete group")
    deleted = context.call(groups.delete, name=context.path["name"])
    return context.done("/team", f"Deleted the group {deleted.name}.", deleted.warnings)


@admins_only
def change_members(context: PageContext) -> Response:
    leaving = "remove" in context.form
    use_case = groups.remove_member if leaving else groups.add_member
    changed = context.call(use_case, name=context.path["name"], **context.filled("member"))
    text = f"{changed.member} is {'no longer' if leaving else 'now'} in {changed.name}."
    return context.done("/team", text, changed.warnings)


PAGES = [
    Page("GET", "/team", people),
    Page("POST", "/team/invite", invite, people),
    Page("POST", "/team/people/{name}/role", set_role, people),
    Page("POST", "/team/people/{name}/suspend", suspend, people),
    Page("POST", "/team/people/{name}/resume", resume, people),
    Page("POST", "/team/people/{name}/remove", remove, people),
    Page("POST", "/team/groups", create_group, people),
    Page("POST", "/team/groups/{name}/delete", delete_group, people),
    Page("POST", "/team/groups/{name}/members", change_members, people),
]
