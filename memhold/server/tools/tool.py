"""What a tool is made of."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, NamedTuple, TypeVar

from memhold.auth.access import Level
from memhold.auth.principals import Principal
from memhold.memory.core.services import Services
from memhold.schemas.base import Arguments, Reply
from memhold.server.tools.placeholders import drop_placeholders

A = TypeVar("A", bound=Arguments)
R = TypeVar("R", bound=Reply)


class Parsed(NamedTuple, Generic[A]):
    request: A
    warnings: list[str]


@dataclass(frozen=True, kw_only=True)
class Tool(Generic[A, R]):
    """`render` gives the whole result again as compact text, with stored text quoted.

    `needs` hides the tool from callers who have that level nowhere; the use case still checks each call.
    A tool changes nothing if it needs only `read`, unless `changes` says otherwise.
    `clearable` names the arguments for which an empty value clears a field, and is no placeholder.
    """

    name: str
    title: str
    description: str
    arguments: type[A]
    run: Callable[[Services, Principal, A], R]
    render: Callable[[R], str]
    needs: Level = Level.READ
    changes: bool = False
    destructive: bool = False
    clearable: tuple[str, ...] = ()
    offered_to: Callable[[Principal], bool] = lambda principal: True

    def listed_for(self, principal: Principal) -> bool:
        return worth_listing(self.needs, principal) and self.offered_to(principal)

    def call(self, services: Services, principal: Principal, arguments: object) -> tuple[dict[str, Any], str]:
        """The result as JSON, and as text."""
        return self.answer(services, principal, self.parse(arguments))

    def parse(self, arguments: object) -> Parsed[A]:
        warnings: list[str] = []
        if isinstance(arguments, dict):
            arguments, warnings = drop_placeholders(arguments, self.listing["inputSchema"], self.clearable)
        return Parsed(self.arguments.parse(arguments), warnings)

    def answer(self, services: Services, principal: Principal, parsed: Parsed[A]) -> tuple[dict[str, Any], str]:
        return self.present(self.run(services, principal, parsed.request), parsed.warnings)

    def present(self, reply: R, warnings: list[str]) -> tuple[dict[str, Any], str]:
        """`warnings` are added to the reply's own."""
        result = reply.as_json()
        if warnings:
            result = result | {"warnings": [*result.get("warnings", ()), *warnings]}
        return result, "\n".join([self.render(reply), *(f"Note: {note}" for note in result.get("warnings", ()))])

    @cached_property
    def listing(self) -> dict[str, Any]:
        """The tool's entry in `tools/list`."""
        schema = self.arguments.model_json_schema()
        properties = {name: _flat(value) for name, value in schema["properties"].items()}
        required = {"required": schema["required"]} if "required" in schema else {}
        read_only = self.needs <= Level.READ and not self.changes
        return {
            "name": self.name,
            "title": self.title,
            "description": self.description,
            "inputSchema": {"type": "object", "properties": properties, **required},
            "annotations": {"readOnlyHint": read_only, "destructiveHint": self.destructive, "openWorldHint": False},
        }


def worth_listing(needs: Level, principal: Principal) -> bool:
    """What only reads is listed for everyone."""
    return needs <= max(principal.access.ceiling, Level.READ)


def _flat(schema: dict[str, Any]) -> dict[str, Any]:
    """One plain type a property, since clients mishandle unions; and nothing that is not worth its bytes."""
    if "anyOf" in schema:
        (only,) = (choice for choice in schema["anyOf"] if choice.get("type") != "null")
        schema = only | schema
    flat: dict[str, Any] = {key: schema[key] for key in ("type", "enum", "description") if key in schema}
    if "items" in schema:
        flat["items"] = _flat(schema["items"])
    if schema.get("default"):
        flat["default"] = schema["default"]
    return flat
