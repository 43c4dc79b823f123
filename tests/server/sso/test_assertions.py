"""ID-JAG and CI identity tokens."""

import asyncio

import httpx2
import pytest
from mcp import Client
from mcp.client.oauth import InMemoryOAuthStore, OAuthApp, RegisteredClient, ServerSettings, jwt_bearer
from mcp.client.streamable_http import streamable_http_client

from memhold.client.http import Refused
from tests.support.identity_provider import BEARER_GRANT, person
from tests.support.oauth import Connector, granted, refused

JOB = {"sub": "repo:acme/api:ref:refs/heads/main", "repository": "acme/api", "ref": "refs/heads/main", "run": 7}


@pytest.fixture
def app(server):
    confidential = {"token_endpoint_auth_method": "client_secret_post", "grant_types": [BEARER_GRANT]}
    return Connector(server, redirect_uris=None, **confidential)


def id_jag(provider, app, **changes):
    usual = {"aud": app.server.url, "resource": f"{app.server.url}/mcp", "client_id": app.id, **person("ada")}
    return provider.sign(usual | changes, typ="oauth-id-jag+jwt")


def present(app, assertion, **fields):
    return app.post("/token", grant_type=BEARER_GRANT, assertion=assertion, **fields)


def caller(app, response):
    return app.agent(granted(response)).api("GET", "/whoami")


@pytest.fixture
def trust(team, other_provider):
    claims = {"repository": "acme/api", "ref": "refs/heads/main", "run": "7"}
    return team.api("POST", "/trusts", agent="docs-sync", issuer=other_provider.url, claims=claims)


@pytest.fixture
def run_job(server, other_provider, trust):
    anyone = Connector(server, "memhold-cli")
    return lambda **changes: present(anyone, other_provider.sign({"aud": trust["audience"], **JOB, **changes}))


def test_the_official_sdk_connects_with_an_id_jag(server, team, provider, cli):
    made = cli.json(team.admin(), "sso", "client", "Notebook")
    app, url = Connector(server, made["client_id"]), f"{server.url}/mcp"

    async def assertion(context):
        return id_jag(provider, app)

    client = RegisteredClient(issuer=server.url, client_id=app.id, client_secret=made["client_secret"])
    settings = ServerSettings(client=client, grant=jwt_bearer(assertion), scopes=["memory:read", "memory:write"])
    auth = OAuthApp("Notebook", store=InMemoryOAuthStore(), server_settings={url: settings}).auth(url, user_id="ada")

    async def status():
        http = httpx2.AsyncClient(auth=auth, timeout=120)
        async with http, Client(streamable_http_client(url, http_client=http)) as session:
            return (await session.call_tool("memory_status", {})).structured_content

    found = asyncio.run(status())
    assert (found["user"], found["agent"]) == ("ada", "ada-notebook")


def test_an_id_jag_is_the_same_person_with_one_credential_and_no_more_than_its_scope(team, provider, app, logged):
    provider.set_up(team, admin_groups=["IT"])
    provider.sign_in(team, person("ada", groups=["IT"]))
    first = granted(present(app, id_jag(provider, app, email=None), scope="memory:read memory:write manage"))
    reading = granted(present(app, id_jag(provider, app, scope="memory:read"), scope="memory:write"))
    assert "refresh_token" not in first and reading["scope"] == "memory:read"
    who = app.agent(first).api("GET", "/whoami")
    assert (who["user"], who["role"], who["manages"]) == ("ada", "admin", False)
    assert app.agent(first).save("Mine") and app.agent(reading).refused("memory_save", content="No")
    assert len(team.api("GET", "/keys")["keys"]) == 1 and len(logged("oauth.assertion")) == 2
    team.api("PUT", "/users/ada/suspension")
    assert refused(present(app, id_jag(provider, app))) == (400, "invalid_grant")


def test_a_faulty_id_jag_is_refused(server, team, provider, other_provider, app, people):
    now = server.clock()
    for changes, error in [
        ({"aud": f"{server.url}/mcp"}, "invalid_grant"),
        ({"aud": [server.url, "https://other.example"]}, "invalid_grant"),
        ({"client_id": "another"}, "invalid_grant"),
        ({"resource": "https://other.example/mcp"}, "invalid_target"),
        ({"scope": "chat.read"}, "invalid_scope"),
        ({"email_verified": False, "email": 'é"@acme.test'}, "invalid_grant"),
        *(({"exp": moment}, "invalid_grant") for moment in (now - 61, now + 7200, "x", None, float("nan"), 10**400)),
        ({"nbf": now + 600}, "invalid_grant"),
        *(({name: None}, "invalid_grant") for name in ("jti", "sub", "iat", "iss")),
        ({"iss": other_provider.url}, "invalid_grant"),
    ]:
        assert refused(present(app, id_jag(provider, app, **changes))) == (400, error), changes
    id_token = provider.sign({"aud": server.url, "client_id": app.id, **person("ada")})
    for wrong in (id_token, id_jag(other_provider, app, iss=provider.url), "a.b.c"):
        assert refused(present(app, wrong)) == (400, "invalid_grant")
    public = Connector(server)
    assert refused(present(public, id_jag(provider, public))) == (400, "unauthorized_client")
    assert present(app, id_jag(provider, app), client_secret="wrong").status == 401
    provider.set_up(team, id_jag=False)
    assert refused(present(app, id_jag(provider, app))) == (400, "invalid_grant")
    assert people() == {} and other_provider.calls == []


def test_another_tenants_provider_reaches_only_its_own_tenant(server, team, provider, other_provider, app):
    provider.sign_in(team, person("ada"))
    other_provider.set_up(other := server.team())
    assert caller(app, present(app, id_jag(other_provider, app)))["tenant"] == other.name
    provider.set_up(other, client_secret="a guess")
    for name in ("ada", "ben"):
        assert caller(app, present(app, id_jag(provider, app, **person(name))))["tenant"] == team.name
    provider.set_up(team, id_jag=False)
    assert refused(present(app, id_jag(provider, app, **person("cy")))) == (400, "invalid_grant")


def test_an_assertion_works_once(provider, app, run_job):
    assertion = id_jag(provider, app)
    assert [present(app, assertion).status for _ in range(2)] == [200, 400]
    assert [run_job(jti="one").status for _ in range(2)] == [200, 400]
    now = int(provider.clock())
    assert [run_job(jti=None, iat=now, exp=now + 60).status for _ in range(2)] == [200, 400]


def test_keys_follow_a_rotation_and_outlast_an_outage(server, other_provider, run_job):
    ci = other_provider
    assert [run_job().status for _ in range(2)] == [200, 200] and ci.calls.count("/keys") == 1
    ci.rotate()
    assert run_job().status == 200 and ci.calls.count("/keys") == 2
    ci.status = 500
    server.clock.advance(3600)
    assert run_job().status == 200
    ci.rotate()
    asked = len(ci.calls)
    assert refused(run_job()) == (503, "temporarily_unavailable") and len(ci.calls) <= asked + 1
    ci.status = None
    server.clock.advance(10)
    assert run_job().status == 200


def test_an_issuer_that_withdraws_every_key_is_not_merely_down(server, other_provider, run_job):
    assert run_job().status == 200
    answer = other_provider.answer
    other_provider.answer = lambda path, *rest: (200, {"keys": []}) if path == "/keys" else answer(path, *rest)
    server.clock.advance(600)
    assert refused(run_job()) == (400, "invalid_grant")


def test_the_wait_after_a_slow_failure_counts_from_its_end(server, other_provider, run_job):
    other_provider.calls.clear()
    other_provider.answer = lambda *request: (server.clock.advance(10), (500, {}))[1]
    assert [run_job().status for _ in range(2)] == [503, 503] and len(other_provider.calls) == 1


def test_a_job_is_the_bot_only_with_exactly_its_claims_and_while_trusted(server, team, trust, run_job, app, cli):
    for changes in ({"repository": "acme/api2"}, {"repository": ["acme/api"]}, {"ref": None}, {"aud": server.url}):
        assert refused(run_job(**changes)) == (400, "invalid_grant")
    tokens = granted(run_job())
    who = app.agent(tokens).api("GET", "/whoami")
    assert (who["agent"], who["user"], who["manages"]) == ("docs-sync", None, False)
    cli.text(team.admin(), "trust", "remove", trust["id"])
    assert not app.works(tokens) and run_job().status == 400


def test_a_trust_is_specific_for_a_bot_and_owns_its_audience(server, team, ada, other_provider, trust):
    usual, other = {"agent": "ci", "issuer": other_provider.url, "claims": {"repository": "acme/api"}}, server.team()
    team.api("POST", "/trusts", **usual, audience="ours")
    for tenant, changes, reason in [
        (team, {"agent": "ada-code"}, "only as a bot"),
        (team, {"claims": {}}, "claims"),
        (team, {"claims": {"aud": "x"}}, "checked already"),
        (team, {"claims": {"ref": "refs/*"}}, "no wildcard"),
        (other, {"audience": trust["audience"]}, "not free"),
        (other, {"audience": f"{server.url}/ci/{other.name}x"}, "not free"),
        (other, {"audience": "ours"}, "not free"),
    ]:
        with pytest.raises(Refused, match=reason):
            tenant.api("POST", "/trusts", **usual | changes)


def test_the_command_line_needs_no_key_in_a_job(server, team, other_provider, cli, tmp_path):
    ci, root = other_provider, team.admin()
    made = cli.json(root, "trust", "add", "docs-sync", "--issuer", ci.url, "--claim", "repository=acme/api")
    assert "repository=acme/api" in cli.text(root, "trust", "list")
    job = {"MEMHOLD_URL": server.url, "MEMHOLD_AUDIENCE": made["audience"], "XDG_STATE_HOME": tmp_path}
    assert "id-token: write" in cli.fails(None, "status", **job)
    github = job | {"ACTIONS_ID_TOKEN_REQUEST_URL": f"{ci.url}/job-token?api-version=2.0"}
    github["ACTIONS_ID_TOKEN_REQUEST_TOKEN"] = "permit"
    assert "match no trust" in cli.fails(None, "status", **github)
    ci.job = JOB
    elsewhere = job | {"MEMHOLD_ID_TOKEN": ci.sign({"aud": made["audience"], **JOB})}
    (docs := tmp_path / "docs").mkdir()
    (docs / "deploys.md").write_text("# Deploys\n\nThey wait for a green build.\n")
    cli.text(None, "sync", str(docs), "--namespace", "projects/api", **github)
    found = cli.json(root, "search", "green build")["results"]
    assert [(one["namespace"], one["author"]) for one in found] == [("projects/api", "docs-sync")]
    for variables in (github, elsewhere):
        assert cli.json(None, "save", "Deploys are on Tuesdays", **variables)["namespace"] == "agents/docs-sync"
        assert cli.json(None, "status", **variables)["agent"] == "docs-sync"
