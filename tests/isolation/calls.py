"""Draws calls of every tool and API route from their own schemas, so that a new one is covered unasked."""

import json
import re
from dataclasses import dataclass
from urllib.parse import quote, urlencode

from memhold.server.api.routes import all_endpoints
from memhold.server.tools.catalog import all_tools

USERS = ["ada", "ben", "cy"]
AGENTS = {"ada-code": "ada", "ada-chat": "ada", "ben-code": "ben", "cy-code": "cy", "ci-main": None, "ci-docs": None}
GROUPS = ["core", "ops"]
NAMESPACES = [
    *("shared", "projects/api", "projects/web", "ops", "ops/deep", "users/ada", "users/ada/drafts", "users/ben"),
    *("agents/ada-code", "agents/ben-code", "agents/ci-main"),
]
PATTERNS = [*NAMESPACES, "*", "projects/*", "ops*", "users/*", "agents/*", "*a*"]
SUBJECTS = [
    *("*", "agent:*", "agent:ci-*", "agent:*-code"),
    *(f"user:{name}" for name in USERS),
    *(f"group:{name}" for name in GROUPS),
    *(f"agent:{name}" for name in AGENTS),
]
MARKER = re.compile(r"zq[a-z]{8}")
TEXT_FIELDS = {"content", "title", "text", "note", "task", "message", "reason", "tags", "files"}


@dataclass(frozen=True)
class Operation:
    name: str
    schema: dict
    method: str | None = None
    path: str | None = None

    def send(self, agent, arguments):
        """Returns whether it succeeded, and the whole reply as text."""
        if self.method is None:
            response = agent.post("tools/call", {"name": self.name, "arguments": arguments})
            result = response.json().get("result", {"isError": True})
            assert result.get("structuredContent", {}).get("error") != "error", (self.name, arguments, result)
            return not result.get("isError"), response.body.decode()
        rest = dict(arguments)
        path = "/api/v1" + re.sub(r"{(\w+)}", lambda m: quote(str(rest.pop(m[1], "x")), safe=""), self.path)
        if self.method in ("GET", "DELETE"):
            response = agent.client.send(self.method, f"{path}?{urlencode(rest, doseq=True)}")
        else:
            response = agent.client.send(self.method, path, json.dumps(rest).encode())
        assert response.status != 500, (self.name, arguments, response)
        return response.status == 200, response.body.decode(errors="replace")


def tools():
    return [Operation(name, tool.listing["inputSchema"]) for name, tool in all_tools().items()]


def routes():
    return [
        Operation(f"{e.method} {e.path}", e.arguments.model_json_schema(), e.method, e.path) for e in all_endpoints()
    ]


def sentence(random):
    """Each has a word that no other has. The rest is alike, so that any may match, repeat or contradict any other."""
    marker = "zq" + "".join(random.choices("abcdefghijklmnopqrstuvwxyz", k=8))
    return f"The {random.choice(['billing', 'staging'])} database listens on port {random.randint(1, 3)}432. {marker}"


class Drawer:
    def __init__(self, random, tenants, key_ids=()):
        self.random, self.tenants, self.key_ids, self.last_id = random, tenants, list(key_ids), 1

    def arguments(self, operation):
        return self._object(operation.schema, operation)

    def _object(self, schema, operation):
        always = [*schema.get("required", ()), *re.findall(r"{(\w+)}", operation.path or "")]
        optional = [name for name in schema.get("properties", ()) if name not in always]
        usual = [name for name in ("id", "action", "namespace") if name in optional and self.random.random() < 0.5]
        names = [*always, *usual, *self.random.sample(optional, min(len(optional), self.random.randint(0, 2)))]
        return {name: self._value(name, schema["properties"][name], operation) for name in names}

    def _value(self, name, schema, operation):
        choose = self.random.choice
        schema = schema.get("anyOf", [schema])[0]
        if "$ref" in schema:
            schema = operation.schema["$defs"][schema["$ref"].rpartition("/")[2]]
        kind = schema.get("type")
        if "enum" in schema:
            return choose(schema["enum"])
        if name == "metadata":
            return {"area": choose(["billing", "staging"])}
        if kind == "object":
            return self._object(schema, operation)
        if kind == "array":
            return [self._value(name, schema.get("items", {}), operation)]
        if kind == "boolean":
            return choose([True, True, False])
        if name == "id" and "/keys" in operation.name:
            return choose(self.key_ids or ["k_0"])
        if name.endswith(("id", "ids")) or name == "supersedes":
            return self.random.randint(1, self.last_id)
        if kind in ("integer", "number"):
            return 5000 if "budget" in name else choose([1, 2, 3])
        if name in TEXT_FIELDS:
            return sentence(self.random)[-10:] if name in ("tags", "files") else sentence(self.random)
        return choose(self._words(name, operation))

    def _words(self, name, operation):
        if name == "name":
            kinds = {"/users": USERS, "/agents": AGENTS, "/groups": GROUPS, "/tenants": self.tenants}
            return next(([*names, "new"] for part, names in kinds.items() if part in operation.name), ["billing"])
        return {
            "namespace": NAMESPACES * 3 + PATTERNS,
            "namespaces": PATTERNS,
            "favour": NAMESPACES,
            "tenant": self.tenants,
            "subject": SUBJECTS,
            "member": SUBJECTS,
            "agent": list(AGENTS),
            "author": list(AGENTS),
            "user": USERS,
            "leaver": USERS,
            "query": ["billing database port", "staging", "which port does the database listen on"],
            "queries": ["Move the billing database to another port", "restart staging"],
            "time_zone": ["UTC"],
            "until": ["2999-01-01"],
            "before": ["2999-01-01"],
            "as_of": ["2999-01-01"],
            **{field: ["1d"] for field in ("after", "since", "occurred_at", "expires", "expires_at", "ttl")},
        }.get(name, ["billing", "staging"])
