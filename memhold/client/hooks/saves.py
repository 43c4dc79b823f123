"""Where a hook's saves go, and how one reaches the server."""

from typing import Any

from memhold.client import sharing
from memhold.client.http import Client, Refused
from memhold.client.project import Project
from memhold.client.project_names import ask_server
from memhold.errors import Forbidden, MemholdError, NotFound, QuotaExceeded

# The arguments of `memory_save`, and perhaps `repository`, `sharing` or `withdrawn`, which `send_save` takes out.
Save = dict[str, Any]

CAPTURED_TAG = "captured"
# On what the agent saves when it is asked, beside `captured`.
ASKED_TAG = "asked"
_REVISED = ("title", "content", "occurred_at")
_TAGGED_KINDS = ("fix", "correction")


def placement(kind: str, session: str, project: Project | None) -> Save:
    """Without a namespace the server keeps a memory private."""
    tags = [CAPTURED_TAG, *([kind] if kind in _TAGGED_KINDS else []), *([project.tag] if project else [])]
    where: Save = {"tags": tags, "session": session}
    if project and kind in project.shared:
        where["namespace"] = project.namespace
    if project and (kind in project.shared or not project.overrules):
        where["sharing"] = {"kind": kind, **sharing.question(project)}
    if project and project.unconfirmed:
        where["repository"] = project.unconfirmed
    return where


def send_save(client: Client, save: Save, agent: str | None = None) -> None:
    """Safe to repeat. `agent` is the name that the client acts under, which is looked up if it is not known."""
    arguments = dict(save)
    asked = dict(arguments.pop("sharing", {}))
    # The save was made before the server had confirmed the project's name.
    if repository := arguments.pop("repository", None):
        name = ask_server(client, repository)
        arguments["tags"] = [f"project:{name}" if tag.startswith("project:") else tag for tag in save["tags"]]
        if "namespace" in save:
            arguments["namespace"] = f"projects/{name}"
        if asked:
            asked["namespace"] = f"projects/{name}"
    if asked:
        arguments = _addressed(client, arguments, asked)
    if arguments.get("content_type") == "handoff":
        _send_handoff(client, arguments, agent or client.request("GET", "/whoami")["agent"])
        return
    try:
        client.tool("memory_save", **arguments)
    except MemholdError as refusal:
        if not (arguments.get("propose") and refusal.code == QuotaExceeded.code):
            raise
        # Too many proposals wait. It is kept for `memhold share`, and does not hold up the captures behind it.
        client.tool("memory_save", **_private(arguments))


def _addressed(client: Client, arguments: Save, asked: dict[str, Any]) -> Save:
    """By the policy at the time of sending, which may be long after the capture."""
    kind = asked.pop("kind")
    destination = sharing.ask(client, asked)
    if kind not in destination.shared:
        return _private(arguments)
    return arguments | {"namespace": asked["namespace"]} | ({"propose": True} if destination.propose else {})


def _private(arguments: Save) -> Save:
    return {name: value for name, value in arguments.items() if name not in ("namespace", "propose")}


def _send_handoff(client: Client, save: Save, agent: str) -> None:
    """A conversation has one handoff: the agent's own, or else the hook's, revised in place."""
    found = client.tool("memory_timeline", content_type="handoff", session=save["session"], author=agent).result
    fallbacks = [
        each["id"] for each in found["results"] if CAPTURED_TAG in each["tags"] and ASKED_TAG not in each["tags"]
    ]
    is_replaced = save.get("withdrawn") or len(fallbacks) < len(found["results"])
    try:
        if is_replaced:
            for memory_id in fallbacks:
                client.tool("memory_forget", id=memory_id)
        elif fallbacks:
            client.tool("memory_update", id=fallbacks[0], **{name: save[name] for name in _REVISED})
            return
    except Refused as refusal:
        # It was erased just now, or lies where this agent may no longer write. Neither must hold up the spool.
        if refusal.code not in (Forbidden.code, NotFound.code):
            raise
    if not is_replaced:
        client.tool("memory_save", **save)
