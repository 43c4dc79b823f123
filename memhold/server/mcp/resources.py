"""Read-only resources. Each is a reading tool's answer, so it has that tool's access rules, bounds and quoting."""

from dataclasses import dataclass, field

from memhold.auth.principals import Principal
from memhold.errors import NotFound
from memhold.memory.core.services import Services
from memhold.server.tools.catalog import tool_named
from memhold.server.tools.paging import call_within

MIME_TYPE = "text/plain"
MEMORY_TEMPLATE = "memhold://memories/{id}"


@dataclass(frozen=True)
class Resource:
    name: str
    description: str
    tool: str
    arguments: dict[str, object] = field(default_factory=dict)

    @property
    def uri(self) -> str:
        return f"memhold://{self.name}"


RESOURCES = (
    Resource(
        "decisions",
        "The decisions in force that you may read, newest first.",
        "memory_timeline",
        {"content_type": "decision", "limit": 50},
    ),
    Resource("conflicts", "Memories that seem to contradict each other, unresolved.", "memory_check_contradictions"),
    Resource("board", "Current claims and notices.", "team_board"),
)


def read(services: Services, principal: Principal, uri: str, max_bytes: int | None) -> str:
    memories = MEMORY_TEMPLATE.removesuffix("{id}")
    if uri.startswith(memories):
        arguments = {"id": uri.removeprefix(memories)}
        return call_within(max_bytes, tool_named("memory_get"), services, principal, arguments)[1]
    for resource in RESOURCES:
        if uri == resource.uri:
            result, text = call_within(max_bytes, tool_named(resource.tool), services, principal, resource.arguments)
            given = "".join(f", {name}={value}" for name, value in resource.arguments.items())
            return f"{text}\nThe cursor is for the tool {resource.tool}{given}." if result.get("next_cursor") else text
    known = ", ".join([*(resource.uri for resource in RESOURCES), MEMORY_TEMPLATE])
    raise NotFound(f"Unknown resource {uri[:100]!a}. Known: {known}.")
