"""The authorization code grant. Sections are those of RFC 9700."""

import base64
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.oauth import CALLBACK, Connector, granted, query_of, refused
from tests.support.sign_in import Visitor

ELSEWHERE = "https://notebook.example/callback"


def test_a_person_signs_in_consents_and_the_client_calls_a_tool(server, team, visitor, connector):
    browser = Visitor(server.url)
    assert "to connect Notebook" in browser.get(connector.authorize_path()).text
    assert "Connect Notebook?" in browser.sign_in(team.name, "ada").text
    back = browser.submit(decision="approve")
    answer = query_of(back.location)
    assert back.location.startswith(f"{CALLBACK}?")
    assert answer == {"code": answer["code"], "state": "s 1&2", "iss": server.url}

    response = connector.exchange(answer["code"], resource=f"{server.url}/mcp")
    tokens = granted(response)
    assert response.headers["cache-control"] == "no-store"
    assert (tokens["token_type"], tokens["expires_in"], tokens["scope"]) == ("Bearer", 3600, "memory:read memory:write")
    agent = connector.agent(tokens)
    memory = agent.ok("memory_get", id=agent.save("We deploy on Tuesdays"))
    assert (memory["author"], memory["namespace"]) == ("ada-notebook", "users/ada")


def test_a_denial_tells_the_client_and_makes_nothing(server, team, visitor, connector):
    visitor.get(connector.authorize_path())
    answer = query_of(visitor.submit(decision="deny").location)
    assert (answer["error"], answer["state"], answer["iss"]) == ("access_denied", "s 1&2", server.url)
    assert "code" not in answer
    assert team.api("GET", "/agents")["agents"] == []


def test_4_1_a_redirect_must_match_exactly(server, visitor):
    connector = Connector(server, callback=ELSEWHERE, redirect_uris=[ELSEWHERE, CALLBACK])
    for uri in [
        *(ELSEWHERE + end for end in ("/", "/../x", "?next=x", "#x", "x")),
        "https://notebook.example:444/callback",
        "https://notebook.example.other.example/callback",
        "https://notebook.example@other.example/callback",
        "http://notebook.example/callback",
        "http://127.0.0.1:1/other",
        "http://localhost:1/callback",
        "http://127.0.0.1:1@other.example/callback",
        "http://127.0.0.1:1\\@other.example/callback",
        None,
    ]:
        page = visitor.get(connector.authorize_path(redirect_uri=uri))
        assert (page.status, page.location, page.forms) == (400, None, []), uri
        assert "return to" not in page.text


def test_a_client_with_one_callback_may_leave_it_out_and_its_query_is_kept(server, visitor):
    connector = Connector(server, callback=f"{ELSEWHERE}?team=7")
    visitor.get(connector.authorize_path(redirect_uri=None))
    answer = query_of(visitor.submit(decision="approve").location)
    assert answer["team"] == "7"
    assert connector.works(granted(connector.exchange(answer["code"], redirect_uri=None)))


def test_4_8_and_2_1_2_a_faulty_request_gets_no_consent_page(server, visitor):
    confidential = Connector(server, token_endpoint_auth_method="client_secret_post")
    for changes, error in [
        ({"code_challenge": None, "code_challenge_method": None}, "invalid_request"),
        ({"code_challenge_method": "plain"}, "invalid_request"),
        ({"code_challenge_method": None}, "invalid_request"),
        ({"code_challenge": "short"}, "invalid_request"),
        ({"response_type": "token"}, "unsupported_response_type"),
        ({"response_type": "code token"}, "unsupported_response_type"),
        ({"resource": "https://other.example/mcp"}, "invalid_target"),
        ({"resource": [server.url, f"{server.url}/other"]}, "invalid_target"),
    ]:
        answer = query_of(visitor.get(confidential.authorize_path(**changes)).location)
        assert (answer["error"], answer["state"], answer["iss"]) == (error, "s 1&2", server.url), changes


def test_4_11_an_error_is_no_open_redirect(server, visitor):
    path = Connector(server, callback=ELSEWHERE).authorize_path(code_challenge=None)
    for browser in (visitor, Visitor(server.url)):
        page = browser.get(path)
        assert (page.status, page.location) == (400, None)
        assert "PKCE is required" in page.text and "return to notebook.example" in page.text


def test_an_unknown_client_or_a_garbled_request_gets_a_page(server, visitor, connector):
    assert "add it again" in visitor.get(connector.authorize_path(client_id="c_0")).text
    assert "more than once" in visitor.get(connector.authorize_path(state=["a", "b"])).text
    assert "control character" in visitor.get(connector.authorize_path(client_id="c\0")).text
    assert visitor.get("/authorize").status == 400


def test_4_5_a_code_needs_its_verifier_client_and_redirect(server, visitor, connector):
    code, other = connector.code(visitor), Connector(server)
    assert refused(connector.exchange(code, code_verifier=other.verifier)) == (400, "invalid_grant")
    assert refused(connector.exchange(code, code_verifier=None)) == (400, "invalid_request")
    assert refused(connector.exchange(code, client_id=other.id)) == (400, "invalid_grant")
    assert refused(connector.exchange(code, redirect_uri="http://127.0.0.1:2/callback")) == (400, "invalid_grant")
    assert refused(connector.exchange(code, resource="https://other.example/mcp")) == (400, "invalid_target")
    assert connector.works(granted(connector.exchange(code)))


def test_4_2_4_a_replayed_code_revokes_what_it_gave(team, visitor, connector):
    code = connector.code(visitor)
    tokens = granted(connector.exchange(code))
    assert refused(connector.exchange(code)) == (400, "invalid_grant")
    assert not connector.works(tokens)
    assert refused(connector.refresh(tokens)) == (400, "invalid_grant")
    assert team.api("GET", "/keys")["keys"] == []


def test_of_racing_exchanges_one_wins(visitor, connector):
    with ThreadPoolExecutor(6) as pool:
        statuses = [response.status for response in pool.map(connector.exchange, [connector.code(visitor)] * 6)]
    assert sorted(statuses) == [200, 400, 400, 400, 400, 400]


def test_a_code_expires_and_leaves_no_live_credential(server, team, visitor, connector):
    code = connector.code(visitor)
    server.clock.advance(301)
    assert refused(connector.exchange(code)) == (400, "invalid_grant")
    assert team.api("GET", "/keys")["keys"] == []


@pytest.mark.parametrize("grant_type", ["password", "client_credentials", "implicit", None])
def test_2_4_no_other_grant_is_offered(connector, grant_type):
    response = connector.post("/token", grant_type=grant_type, username="ada", password="x")
    assert refused(response) == (400, "unsupported_grant_type")


def test_2_5_a_confidential_client_must_show_its_secret(server, visitor):
    connector = Connector(server, token_endpoint_auth_method=None)
    code = connector.code(visitor)
    for secret in (None, "wrong"):
        assert refused(connector.exchange(code, client_secret=secret)) == (401, "invalid_client")
    basic = {"Authorization": "Basic " + base64.b64encode(f"{connector.id}:{connector.secret}".encode()).decode()}
    tokens = granted(connector.exchange(code, client_id=None, client_secret=None, headers=basic))
    assert refused(connector.refresh(tokens, client_secret=None)) == (401, "invalid_client")
    assert connector.works(granted(connector.refresh(tokens)))


def test_the_token_endpoint_refuses_bad_input_in_its_own_words(server, connector):
    assert refused(connector.exchange("x", client_id="c_0")) == (401, "invalid_client")
    assert refused(connector.exchange(["a", "b"])) == (400, "invalid_request")
    assert refused(connector.exchange("x" * 40_000)) == (413, "invalid_request")
    assert refused(server.anonymous.send("POST", "/token", b'{"grant_type": "x"}')) == (400, "invalid_request")
    assert refused(connector.exchange("é", client_id=None, headers={"Authorization": "Basic AP86/w=="}))[0] == 401
    assert server.anonymous.send("GET", "/token").status == 405


def test_4_12_4_16_and_4_2_pages_redirect_with_303_and_allow_no_frame_or_referrer(server, visitor, connector):
    for page in (Visitor(server.url).get(connector.authorize_path()), visitor.get(connector.authorize_path())):
        policy = page.headers["content-security-policy"]
        assert "frame-ancestors 'none'" in policy and "default-src 'none'" in policy
        assert (page.headers["x-frame-options"], page.headers["referrer-policy"]) == ("DENY", "same-origin")
        assert page.headers["cache-control"] == "no-store"
    assert visitor.submit(decision="approve").status == 303


def test_2_6_another_origin_cannot_read_the_authorization_endpoint(visitor, connector):
    page = visitor.get(connector.authorize_path(), headers={"Origin": "https://claude.ai"})
    assert not [name for name in page.headers if name.startswith("access-control-allow")]


def test_4_7_consent_cannot_be_forged(server, team, visitor, connector):
    path = connector.authorize_path()
    strangers, own = (browser.get(path).form().values["csrf"] for browser in (Visitor(server.url), visitor))
    for token, origin in [("", server.url), (strangers, server.url), (own, "https://claude.ai"), (own, "null")]:
        assert visitor.send("POST", path, {"csrf": token, "decision": "approve"}, {"Origin": origin}).status == 403
    assert visitor.get(f"{path}&decision=approve").status == 200
    assert team.api("GET", "/keys")["keys"] == []
