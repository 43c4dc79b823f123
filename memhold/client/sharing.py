"""Asks the server where a project's captures go.

The answer is never kept, so a change of the tenant's policy applies from the next capture on.
"""

from typing import Any, NamedTuple

from memhold.client.http import Client, Refused
from memhold.client.project import Project


class Destination(NamedTuple):
    """The kinds in `shared` go to the project, as proposals if `propose`. `text` says so in a sentence or two."""

    shared: frozenset[str]
    propose: bool
    text: str


def question(project: Project) -> dict[str, Any]:
    """What the server needs to know of the checkout. What its file leaves open is None."""
    share = sorted(project.shared) if project.shared or project.overrules else None
    return {"namespace": project.namespace, "share": share, "propose": project.propose}


def ask(client: Client, asked: dict[str, Any]) -> Destination:
    try:
        reply = client.request("POST", "/captures/destination", asked)
    except Refused as refusal:
        if refusal.status != 404:
            raise
        # A server that is too old to have a policy cannot be asked for a review either.
        shared = [] if asked["propose"] else asked["share"] or []
        where = f"go to {asked['namespace']} if they are of the kinds {', '.join(shared)}" if shared else "stay private"
        return Destination(frozenset(shared), False, f"Captures {where}.")
    return Destination(frozenset(reply["shared"]), reply["propose"], reply["text"])


def describe(client: Client, project: Project) -> str:
    """For a person who is setting the project up."""
    if project.problem:
        return f"Captures stay private, since {project.problem}"
    if not project.capture:
        return "Captures are off (.memhold.toml)."
    destination = ask(client, question(project))
    if destination.shared or project.overrules:
        return destination.text
    return (
        f"{destination.text} To share from now on, put `share = true` in .memhold.toml, "
        "or have an admin run `memhold policy set share team`."
    )
