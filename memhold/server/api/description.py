"""The OpenAPI description of the API, made from its routes and the models of their requests and replies."""

import re
from collections.abc import Iterator, Sequence
from types import GenericAlias
from typing import Any, get_args, get_origin

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core.core_schema import ModelSchema

from memhold import __version__
from memhold.schemas.errors import ErrorReply
from memhold.server.api.endpoint import PREFIX, Endpoint

_REFERENCE = "#/components/schemas/{model}"
_REFUSALS = {
    400: "An argument is wrong; the message names it.",
    401: "The credential is missing, unknown, expired or revoked.",
    403: "The caller lacks the right, or a quota is reached.",
    404: "It does not exist, or the caller may not see it.",
    409: "It conflicts with what is stored.",
    413: "The request is too large.",
    429: "A rate limit is reached. See Retry-After.",
    503: "The server cannot do it now. See Retry-After.",
}


Json = dict[str, Any]


class _ReplySchemas(GenerateJsonSchema):
    def field_is_required(self, field: Any, total: bool) -> bool:
        """A reply always carries a field that has a default, unless the model says when to leave it out."""
        return "serialization_exclude_if" not in field and (
            field["type"] == "model-field" or super().field_is_required(field, total)
        )

    def model_schema(self, schema: ModelSchema) -> Json:
        """A model with a serializer of its own may leave out any field that has a default."""
        described = super().model_schema(schema)
        if "serialization" in schema:
            described["required"] = [name for name, field in schema["cls"].model_fields.items() if field.is_required()]
        return described


def _json(schema: Json) -> Json:
    return {"application/json": {"schema": schema}}


def describe(endpoints: Sequence[Endpoint]) -> Json:
    replies, schemas = _reply_contents([ErrorReply, *(endpoint.reply_type for endpoint in endpoints)])
    error = replies.pop(0)
    paths: dict[str, Json] = {}
    for endpoint, reply in zip(endpoints, replies, strict=True):
        paths.setdefault(endpoint.path, {})[endpoint.method.lower()] = _operation(endpoint, reply, schemas)
    return {
        "openapi": "3.1.0",
        "info": {"title": "memhold", "version": __version__, "license": {"name": "MIT", "identifier": "MIT"}},
        "servers": [{"url": PREFIX}],
        "security": [{"bearer": []}],
        "paths": dict(sorted(paths.items())),
        "components": {
            "securitySchemes": {"bearer": {"type": "http", "scheme": "bearer"}},
            "responses": {str(status): {"description": text, "content": error} for status, text in _REFUSALS.items()},
            "schemas": schemas,
        },
    }


def _as_array(iterator: Any) -> Any:
    return GenericAlias(list, get_args(iterator))


def _reply_contents(types: Sequence[Any]) -> tuple[list[Json], Json]:
    """The `content` object for each type, and the named schemas that they refer to. An iterator is JSON Lines."""
    streamed = [get_origin(reply) is Iterator for reply in types]
    adapters = [TypeAdapter(_as_array(reply) if get_origin(reply) is Iterator else reply) for reply in types]
    described, named = TypeAdapter.json_schemas(
        [(n, "serialization", adapter) for n, adapter in enumerate(adapters)],
        ref_template=_REFERENCE,
        schema_generator=_ReplySchemas,
    )
    contents = [
        {"application/jsonl" if lines else "application/json": {"schema": described[n, "serialization"]}}
        for n, lines in enumerate(streamed)
    ]
    return contents, named["$defs"]


def _operation(endpoint: Endpoint, reply: Json, schemas: Json) -> Json:
    schema = endpoint.arguments.model_json_schema(ref_template=_REFERENCE)
    schemas.update(schema.pop("$defs", {}))
    fields, required = dict(schema["properties"]), schema.get("required", [])
    in_path = re.findall(r"{(\w+)}", endpoint.path)
    parameters = [{"name": n, "in": "path", "required": True, "schema": _given(fields.pop(n))} for n in in_path]
    operation: Json = {
        "operationId": "_".join(re.findall(r"\w+", f"{endpoint.method.lower()} {endpoint.path}")),
        "summary": endpoint.summary,
        "parameters": parameters,
        "responses": {
            "200": {"description": "Done.", "content": reply},
            **{str(status): {"$ref": f"#/components/responses/{status}"} for status in _REFUSALS},
        },
    }
    if endpoint.has_body:
        body = {"properties": fields, "required": [name for name in required if name in fields]}
        operation["requestBody"] = {"content": _json({"type": "object", "additionalProperties": False, **body})}
    else:
        parameters += [
            {"name": name, "in": "query", "required": name in required, "schema": _given(field)}
            for name, field in fields.items()
        ]
    return operation


def _given(field: dict[str, Any]) -> dict[str, Any]:
    """A URL has no way to say null."""
    choices = [choice for choice in field.get("anyOf", ()) if choice.get("type") != "null"]
    return choices[0] if len(choices) == 1 else field
