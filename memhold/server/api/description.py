"""The OpenAPI description of the API, made from the same records as its routes."""

import re
from collections.abc import Iterable
from typing import Any

from memhold import __version__
from memhold.schemas.base import Result
from memhold.server.api.endpoint import PREFIX, Endpoint

_ERROR = {
    "type": "object",
    "required": ["error", "message"],
    "properties": {"error": {"type": "string"}, "message": {"type": "string"}},
}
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


def _json(schema: Result) -> Result:
    return {"application/json": {"schema": schema}}


def describe(endpoints: Iterable[Endpoint]) -> Result:
    paths: dict[str, Result] = {}
    schemas: Result = {"Error": _ERROR}
    for endpoint in endpoints:
        paths.setdefault(endpoint.path, {})[endpoint.method.lower()] = _operation(endpoint, schemas)
    error = _json({"$ref": "#/components/schemas/Error"})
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


def _operation(endpoint: Endpoint, schemas: Result) -> Result:
    schema = endpoint.arguments.model_json_schema(ref_template="#/components/schemas/{model}")
    schemas.update(schema.pop("$defs", {}))
    fields, required = dict(schema["properties"]), schema.get("required", [])
    in_path = re.findall(r"{(\w+)}", endpoint.path)
    parameters = [{"name": n, "in": "path", "required": True, "schema": _given(fields.pop(n))} for n in in_path]
    operation: Result = {
        "operationId": "_".join(re.findall(r"\w+", f"{endpoint.method.lower()} {endpoint.path}")),
        "summary": endpoint.summary,
        "parameters": parameters,
        "responses": {
            "200": {"description": "Done.", "content": _json({"type": "object"}) | {"application/jsonl": {}}},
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
