"""The OpenAPI description, and every route and tool under generated input: no 500, and no unlisted answer."""

import json

import pytest
import schemathesis
from hypothesis import given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.errors import FailureGroup
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

from memhold.server.api.routes import all_endpoints, description
from memhold.server.tools.catalog import all_tools
from tests.support.servers import ThreadServer

SCHEMA = schemathesis.openapi.from_dict(description())
OPERATIONS = [(endpoint.method, endpoint.path) for endpoint in all_endpoints()]


def test_the_description_is_served_valid_and_whole(ada):
    served = ada.api("GET", "/openapi.json")
    schemathesis.openapi.from_dict(served).validate()
    assert {(method.upper(), path) for path, item in served["paths"].items() for method in item} == set(OPERATIONS)


def test_every_reply_is_described_by_a_model():
    vague = [
        (method, path)
        for method, path in OPERATIONS
        for content in description()["paths"][path][method.lower()]["responses"]["200"]["content"].values()
        if "$ref" not in json.dumps(content)
    ]
    assert vague == [("GET", "/openapi.json")]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda found: found.pop("match"),
        lambda found: found.update(match="fair"),
        lambda found: found["results"][0].pop("title"),
        lambda found: found["results"][0].update(id="1"),
        lambda found: found["results"][0].update(tags=None),
    ],
)
def test_the_response_check_fails_for_a_reply_that_breaks_its_model(server, ada, spoil):
    ada.save("port 5432")
    case = SCHEMA["/tools/memory_search"]["POST"].Case(body={"query": "port"})
    response = case.call(f"{server.url}/api/v1", headers={"Authorization": f"Bearer {ada.token}"})
    case.validate_response(response, [response_schema_conformance])
    body = json.loads(response.content)
    spoil(body["result"])
    spoiled = schemathesis.Response(200, response.headers, json.dumps(body).encode(), response.request, 0, False)
    with pytest.raises(FailureGroup):
        case.validate_response(spoiled, [response_schema_conformance])


@pytest.fixture(scope="module")
def expendable(tmp_path_factory):
    with ThreadServer(tmp_path_factory.mktemp("fuzzed")) as server:
        yield server


def stocked(server):
    team = server.team()
    admin = team.admin()
    for text in ("port 5432", "port 6432"):
        admin.save(text, namespace="shared")
    return admin


@pytest.mark.services
@pytest.mark.parametrize(("method", "path"), OPERATIONS)
def test_schemathesis_finds_no_fault(expendable, method, path):
    operation, admin = SCHEMA[path][method], stocked(expendable)
    examples = settings().max_examples // 4

    @settings(max_examples=examples)
    @given(st.one_of(operation.as_strategy(mode) for mode in schemathesis.GenerationMode))
    def check(case):
        for caller in (admin, expendable.operator):
            response = case.call(f"{expendable.url}/api/v1", headers={"Authorization": f"Bearer {caller.token}"})
            case.validate_response(response, [not_a_server_error, status_code_conformance, response_schema_conformance])

    check()


AWKWARD = st.sampled_from(
    [
        *(0, -1, 1, 2, 2**53, 2**63, 10**400, 1e308, 0.5, True, None, "", " ", "*", "#1", "[", "[[1]]", "%", "'", '"'),
        *("shared", "users/", "a" * 300, "\u202e", "\N{GRINNING FACE}", "٣", "²", "NEAR(a b", "../x", "Etc/../UTC"),
        *("0000-00-00", "0001-01-01", "9999-12-31", "9999-12-31T23:59:59-23:59", "999999999999d", "0s", "yesterday"),
        *([], [1], [1, 1], [None], ["a", ["b"]], {}, {"a": 1}),
    ]
)


@pytest.mark.parametrize("tool", all_tools())
def test_awkward_arguments_are_refused_or_served(expendable, tool):
    admin, schema = stocked(expendable), all_tools()[tool].listing["inputSchema"]
    plain = {"string": "port", "integer": 1, "array": ["a"]}
    needed = {name: plain[schema["properties"][name]["type"]] for name in schema.get("required", ())}
    fields = {
        name: st.sampled_from(field["enum"]) | AWKWARD if "enum" in field else AWKWARD
        for name, field in schema["properties"].items()
    }
    one = st.one_of([st.tuples(st.just(name), values) for name, values in fields.items()] or [st.just(("x", 1))])

    @given(st.lists(one, min_size=1, max_size=2))
    def check(arguments):
        response = admin.post("tools/call", {"name": tool, "arguments": needed | dict(arguments)})
        assert response.status in (200, 400) and b"The server failed" not in response.body

    check()


def test_a_pattern_without_a_wildcard_is_always_a_namespace(ada):
    assert "`namespace`" in ada.refused("memory_context", query="port", namespace="../x")
