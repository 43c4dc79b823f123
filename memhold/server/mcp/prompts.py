"""Prompts, which clients offer to people as slash commands."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import Field

from memhold.auth.access import Level
from memhold.auth.principals import Principal
from memhold.errors import NotFound
from memhold.memory.core.services import Services
from memhold.memory.team import board_views
from memhold.schemas.base import Arguments
from memhold.schemas.names import Namespace, Pattern
from memhold.server.tools.catalog import tool_named
from memhold.server.tools.placeholders import drop_placeholders
from memhold.server.tools.tool import worth_listing
from memhold.text.quoting import one_line, shorten

_RECALL_TOKENS = 2500
_CLAIMS_SHOWN = 20


class RecallRequest(Arguments):
    topic: Annotated[str, Field(description="What to recall")]
    namespace: Annotated[Pattern | None, Field(description="Where to look. Default: all you may read")] = None


class HandoffRequest(Arguments):
    namespace: Annotated[
        Namespace | None, Field(description="Such as projects/api, to hand off to the team. Default: your private one")
    ] = None


@dataclass(frozen=True)
class Prompt:
    name: str
    title: str
    description: str
    arguments: type[Arguments]
    write: Callable[[Services, Principal, Any], str]
    needs: Level = Level.READ

    def listed_for(self, principal: Principal) -> bool:
        return worth_listing(self.needs, principal)


def _recall(services: Services, principal: Principal, request: RecallRequest) -> str:
    search = {"query": request.topic, "namespace": request.namespace, "token_budget": _RECALL_TOKENS}
    _, found = tool_named("memory_search").call(services, principal, search)
    return (
        f"Tell me what the team's memory holds about: {one_line(shorten(request.topic, 500))}\n"
        "Answer from the search results below and cite their ids. Read one whole with memory_get where its excerpt is "
        f"not enough. Say so if they disagree, or do not answer the question.\n\n{found}"
    )


def _handoff(services: Services, principal: Principal, request: HandoffRequest) -> str:
    namespace = request.namespace or principal.home
    principal.require(namespace, Level.PROPOSE, "save")
    _, earlier = tool_named("memory_timeline").call(
        services, principal, {"namespace": namespace, "content_type": "handoff", "limit": 3}
    )
    with services.vault(principal).read() as tx:
        entries = board_views.current(tx, principal, services.clock())
    claims = [entry for entry in entries if entry.kind != "notice" and entry.author == principal.author]
    parts = [
        "Hand this work off to an agent who has not seen this conversation.\n"
        f"1. Call memory_save with content_type=handoff and namespace={namespace}. Give the goal, what is done, what "
        "is left with the very next step, what was tried and failed, and the files, branches and commands involved. "
        "If it replaces one of the earlier handoffs below, pass that id in `supersedes`.\n"
        "2. Save each lasting decision on its own, with content_type=decision and its reason.\n"
        "3. Release the claims of this conversation with team_board.\n"
        "4. Tell me the ids that you saved.",
        f"Earlier handoffs in {namespace}:\n{earlier}",
    ]
    if claims:
        quoted = [board_views.quote(board_views.view(claim)) for claim in claims[:_CLAIMS_SHOWN]]
        parts.append("\n".join([f"This agent's claims ({len(quoted)} of {len(claims)}):", *quoted]))
    return "\n\n".join(parts)


PROMPTS = (
    Prompt("recall", "Recall", "What the team's memory holds about a topic.", RecallRequest, _recall),
    Prompt("handoff", "Hand off", "Save this work for whoever continues it.", HandoffRequest, _handoff, Level.PROPOSE),
)


def write(services: Services, principal: Principal, name: str, arguments: Mapping[str, str]) -> str:
    for prompt in PROMPTS:
        if prompt.name == name:
            # A client sends an argument that was left blank as empty text.
            filled = {key: value for key, value in arguments.items() if value.strip()}
            given, _ = drop_placeholders(filled, prompt.arguments.model_json_schema())
            return prompt.write(services, principal, prompt.arguments.parse(given))
    raise NotFound(f"Unknown prompt {name[:80]!a}. Known: {', '.join(prompt.name for prompt in PROMPTS)}.")
