"""What has gone wrong between real clients and other servers, by their public bug reports."""

import json
import logging
import re
import subprocess
import sys

import pytest

from memhold.server.logs import JsonFormatter
from tests.support.oauth import DEVICE_GRANT, Connector, granted, query_of, refused, register
from tests.support.servers import ThreadServer
from tests.support.sign_in import PASSWORD, Visitor, join

CLAUDE = "https://claude.ai/oauth/mcp-oauth-client-metadata", "https://claude.ai/api/mcp/auth_callback"
CLAUDE_CODE = "https://claude.ai/oauth/claude-code-client-metadata"
CURSOR = [
    "cursor://anysphere.cursor-mcp/oauth/callback",
    "https://www.cursor.com/agents/mcp/oauth/callback",
    "http://localhost:8787/callback",
]


@pytest.fixture
def log(caplog, monkeypatch):
    """Gives the lines so far, as the operator would read them."""
    caplog.set_level(logging.INFO, "memhold")
    monkeypatch.setattr(caplog.handler, "formatter", JsonFormatter())
    return lambda: [json.loads(line) for line in caplog.text.splitlines()]


def test_claude_signs_in_without_its_document_being_fetched(server, host, visitor):
    for callback in (CLAUDE[1], "https://claude.com/api/mcp/auth_callback"):
        claude = Connector(server, CLAUDE[0], callback)
        assert claude.agent(claude.connect(visitor)).ok("memory_status")["agent"] == "ada-claude"
    assert "claude.ai" not in host.resolved


def test_a_bot_challenge_falls_back_to_the_last_good_document_and_is_logged(server, host, visitor, publish, log):
    client = publish()
    client.connect(visitor)
    host.pages[client.path] = 403
    server.clock.advance(3601)
    assert client.works(client.connect(visitor))
    assert any("HTTP 403" in line.get("reason", "") and line["using_last_copy"] for line in log())


def test_a_document_may_list_grants_that_we_do_not_offer(visitor, publish):
    client = publish(grant_types=["authorization_code", "urn:ietf:params:oauth:grant-type:jwt-bearer"])
    assert client.works(client.connect(visitor))


def test_chatgpt_may_step_down_from_private_key_jwt_to_none(host, visitor, publish):
    client = publish(
        client_name="ChatGPT",
        token_endpoint_auth_method="private_key_jwt",
        token_endpoint_auth_methods_supported=["none", "private_key_jwt"],
        jwks_uri=f"{host.url}/chatgpt-keys.json",
    )
    tools = client.agent(client.connect(visitor)).rpc("tools/list")["tools"]
    assert {"search", "fetch"} <= {tool["name"] for tool in tools}


@pytest.mark.parametrize("name", ["localhost", "127.0.0.1"])
def test_claude_code_comes_back_on_any_port(server, visitor, name):
    client = Connector(server, CLAUDE_CODE, f"http://{name}:51234/callback")
    assert client.works(client.connect(visitor))


def test_vs_code_lists_the_device_grant_and_moves_to_another_port(server, visitor):
    grants, uris = ["authorization_code", "refresh_token", DEVICE_GRANT, "x"], ["http://127.0.0.1:33418/"]
    client = Connector(server, callback="http://127.0.0.1:40001/", redirect_uris=uris, grant_types=grants)
    assert client.works(client.connect(visitor))


def test_a_client_that_asks_for_no_refresh_token_in_any_way_gets_one(server, visitor):
    client = Connector(server, grant_types=["authorization_code"], scope="openid email")
    assert client.works(granted(client.refresh(client.connect(visitor, scope="openid email profile"))))


def test_cursor_registers_three_kinds_of_callback_at_once(server, visitor):
    made = register(server, client_name="Cursor", redirect_uris=CURSOR, application_type="web").json()
    for callback, shown in zip(
        CURSOR, ("the app that opens cursor://anysphere.cursor-mcp", "www.cursor.com", "localhost:8787"), strict=True
    ):
        cursor = Connector(server, made["client_id"], callback)
        assert f"Access goes to {shown}" in visitor.get(cursor.authorize_path()).text
        assert visitor.submit(decision="approve").location.startswith(f"{callback}?code=")


def test_nothing_on_the_pages_stops_the_way_back_to_claude_or_a_popup(server, visitor):
    path, stranger = Connector(server, *CLAUDE).authorize_path(), Visitor(server.url)
    for page in (stranger.get(path), stranger.get("/sign-in/code"), visitor.get(path)):
        assert "form-action" not in page.headers["content-security-policy"]
        assert "cross-origin-opener-policy" not in page.headers
    assert visitor.submit(decision="approve").status == 303


def test_every_spelling_of_our_resource_is_the_one_audience(server, visitor, connector):
    for resource in (server.url, f"{server.url}/", f"{server.url}/mcp/", server.url.upper() + "/mcp", None):
        tokens = granted(connector.exchange(connector.code(visitor, resource=resource), resource=resource))
        assert connector.works(granted(connector.refresh(tokens, resource=resource)))
        assert connector.works(granted(connector.refresh(tokens)))


def test_the_operator_sets_the_iss_flag_the_token_life_and_the_grace_window(tmp_path):
    settings = {"advertise_iss": False, "access_token_seconds": 86400, "refresh_grace_seconds": 0}
    with ThreadServer(tmp_path, **settings) as server:
        metadata = server.anonymous.send("GET", "/.well-known/oauth-authorization-server").json()
        assert metadata["authorization_response_iss_parameter_supported"] is False
        client, visitor = Connector(server), join(server.team(), "ada")
        tokens = client.connect(visitor)
        assert query_of(visitor.page.location)["iss"] == server.url
        server.clock.advance(80_000)
        assert client.works(tokens)
        granted(client.refresh(tokens))
        assert refused(client.refresh(tokens)) == (400, "invalid_grant")
        assert not client.works(tokens)


def test_discovery_leads_from_the_challenge_to_endpoints_at_the_root(server):
    challenge = server.anonymous.send("POST", "/mcp", b"{}").headers["www-authenticate"]
    assert dict(re.findall(r'(\w+)="(.*?)"', challenge)) == {
        "resource_metadata": f"{server.url}/.well-known/oauth-protected-resource/mcp",
        "scope": "memory:read memory:write",
    }
    for suffix in ("", "/mcp"):
        resource = server.anonymous.send("GET", f"/.well-known/oauth-protected-resource{suffix}").json()
        assert (resource["resource"], resource["authorization_servers"]) == (f"{server.url}/mcp", [server.url])
        issuer = server.anonymous.send("GET", f"/.well-known/oauth-authorization-server{suffix}").json()
        endpoints = [issuer[f"{name}_endpoint"] for name in ("authorization", "token", "registration")]
        assert endpoints == [f"{issuer['issuer']}/{path}" for path in ("authorize", "token", "register")]
        assert (issuer["issuer"], issuer["code_challenge_methods_supported"]) == (server.url, ["S256"])
        assert issuer["client_id_metadata_document_supported"]
        assert "none" in issuer["token_endpoint_auth_methods_supported"]


def test_the_log_shows_where_a_client_stopped_and_no_secret(server, team, visitor, log):
    client, browser = Connector(server, token_endpoint_auth_method="client_secret_post"), Visitor(server.url)
    browser.get(client.authorize_path())
    browser.sign_in(team.name, "typed a password here", "wrong")
    browser.sign_in(team.name, "ada")
    code = query_of(browser.submit(decision="approve").location)["code"]
    client.exchange(code, code_verifier="v" * 43)
    tokens = granted(client.exchange(code))
    server.anonymous.send("GET", "/health")
    steps = [line for line in log() if "step" in line and line["step"] != "invitation"]
    assert [(line["step"], line["outcome"]) for line in steps] == [
        ("register", "ok"),
        ("authorize", "sign_in_shown"),
        ("sign_in", "refused"),
        ("sign_in", "ok"),
        ("authorize", "consent_shown"),
        ("consent", "ok"),
        ("token", "invalid_grant"),
        ("token", "ok"),
    ]
    assert (steps[6]["client"], steps[6]["reason"]) == (client.id, "Code challenge failed.")
    secrets = (code, client.verifier, client.secret, PASSWORD, "typed a", tokens["access_token"], "mhr_", "mhs_")
    assert [secret for secret in secrets if secret in json.dumps(log())] == []


def test_a_namespace_denial_is_a_tool_error_and_no_challenge(connector, tokens):
    assert "may not" in connector.agent(tokens).refused("memory_save", content="x", namespace="ops")


def test_claude_desktops_origin_reaches_discovery(server):
    response = server.anonymous.send("POST", "/mcp", b"{}", {"Origin": "https://claude.ai"})
    assert (response.status, response.headers["access-control-allow-origin"]) == (401, "https://claude.ai")


def test_behind_a_proxy_every_url_is_the_public_one_whatever_the_headers_say(tmp_path):
    """Also RFC 9700 §4.13."""
    public = "https://memory.example.com"
    with ThreadServer(tmp_path, public_url=public) as server:
        headers = {"Host": "memory.example.com", "X-Forwarded-Host": "other.example", "X-Forwarded-Proto": "http"}
        assert (
            f'"{public}/.well-known' in server.anonymous.send("POST", "/mcp", b"", headers).headers["www-authenticate"]
        )
        client, visitor = Connector(server), join(server.team(), "ada")
        assert client.works(client.connect(visitor, resource="https://MEMORY.example.com:443/mcp"))
        cookie = visitor.cookies["__Host-memhold_session"]
        assert cookie["secure"] and cookie["httponly"] and cookie["samesite"] == "lax"


def test_sign_in_is_refused_over_plain_http_beyond_this_machine(tmp_path):
    with ThreadServer(tmp_path, public_url="http://memory.example.com") as server:
        assert "needs https" in Visitor(server.url).get(Connector(server).authorize_path()).text


def test_both_spellings_of_the_endpoint_answer_without_a_redirect(ada):
    ping = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "ping"}).encode()
    for path in ("/mcp", "/mcp/"):
        assert ada.client.send("POST", path, ping, {"Accept": "application/json, text/event-stream"}).status == 200


def test_tools_suit_the_strictest_clients(team):
    for tool in team.admin().rpc("tools/list")["tools"]:
        assert len(f"memhold{tool['name']}") < 60 and 40 < len(tool["description"]) < 2000
        for schema in tool["inputSchema"]["properties"].values():
            assert isinstance(schema["type"], str) and not {"anyOf", "oneOf", "allOf", "$ref"} & set(schema)
            assert schema["type"] != "array" or "type" in schema["items"]


def test_values_may_arrive_as_json_text_and_the_answer_is_whole_in_both_forms(ada):
    reply = ada.call("memory_get", id=str(ada.save("We deploy on Tuesdays", tags='["ops", "release"]')))
    assert (reply.data["content"], reply.data["tags"]) == ("We deploy on Tuesdays", ["ops", "release"])
    assert "We deploy on Tuesdays" in reply.text and "ops, release" in reply.text


def test_a_client_with_an_old_tool_list_is_never_asked_for_more(ada):
    required = {tool["name"]: tool["inputSchema"].get("required", []) for tool in ada.rpc("tools/list")["tools"]}
    promised = {
        **dict.fromkeys(("memory_save", "profile_update"), ("content",)),
        **dict.fromkeys(("memory_get", "memory_update", "memory_forget", "memory_pin", "memory_related"), ("id",)),
        **dict.fromkeys(("memory_timeline", "memory_status", "memory_context", "profile_get", "team_board"), ()),
        "memory_search": ("query",),
    }
    assert {name: tuple(required[name]) for name in promised} == promised


def test_discovery_is_served_before_the_slow_libraries_are_loaded(tmp_path):
    """claude.ai waits 10 seconds, which may have to include waking the machine."""
    program = (
        "import sys; from memhold.server import app, runtime, settings; "
        "app.create_app(runtime.Runtime(settings.load_settings(data=sys.argv[1]))); print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", program, tmp_path], capture_output=True, text=True, check=True)
    assert not {"authlib", "jwt", "argon2", "jinja2"} & set(loaded.stdout.split())
