import pytest

from memhold.auth.context import AccountLimits
from memhold.clock import DAY
from tests.support.oauth import CALLBACK, Connector, granted, query_of, refused, register
from tests.support.servers import ThreadServer
from tests.support.sign_in import join


@pytest.mark.parametrize(
    "uri",
    [
        "javascript://x/%0aalert(1)",
        "data:text/html,x",
        "http://notebook.example/callback",
        "http://localhost.notebook.example/callback",
        "http://localhost@notebook.example/",
        "https://notebook.example/callback#x",
        "https://*.notebook.example/",
        "https://a:b@notebook.example/",
        "https://nоtebook.example/",
        "https://notebook.example/\n",
        "file:///etc/passwd",
        "JavaScript://x/y",
        "intent://x/y",
        "x-safari-https://notebook.example/",
        "web+notes://x/y",
        "microsoft-edge:https://notebook.example/",
        "firefox-focus://open-url?url=notebook.example",
        "webdavs://notebook.example/",
        "vscode://a@b/callback",
        "vscode://example.agent/callback#x",
        "/callback",
        pytest.param("https://notebook.example/" + "x" * 512, id="long"),
    ],
)
def test_an_unsafe_callback_is_never_registered(server, uri):
    assert refused(register(server, redirect_uris=[uri])) == (400, "invalid_redirect_uri")
    assert register(server, redirect_uris=[uri, CALLBACK]).json()["redirect_uris"] == [CALLBACK]


def test_bad_metadata_is_refused_by_name(server):
    for metadata in (
        {"grant_types": ["client_credentials"]},
        {"grant_types": "authorization_code"},
        {"token_endpoint_auth_method": {"a": 1}},
        {"token_endpoint_auth_method": "private_key_jwt"},
    ):
        assert refused(register(server, **metadata)) == (400, "invalid_client_metadata")
    for uris in (None, [7], [f"{CALLBACK}{n}" for n in range(11)]):
        assert refused(register(server, redirect_uris=uris)) == (400, "invalid_redirect_uri")
    for body in (b"", b"[]", b"\xff", b"[" * 20_000):
        assert refused(server.anonymous.send("POST", "/register", body)) == (400, "invalid_client_metadata")
    assert register(server, software_statement="x" * 40_000).status == 413


def test_a_client_chooses_neither_its_id_nor_its_secret(server):
    """RFC 9700 §4.15."""
    made = register(server, client_id="memhold-cli", client_secret="x", token_endpoint_auth_method=None).json()
    assert made["client_id"].startswith("c_") and len(made["client_secret"]) > 40
    assert "client_secret" not in register(server).json()


def test_an_unused_client_expires_and_one_in_use_stays(server, connector, tokens):
    unused = Connector(server)
    server.clock.advance(8 * DAY)
    assert refused(unused.exchange("x")) == (401, "invalid_client")
    granted(connector.refresh(tokens))


def test_a_flood_of_registrations_is_bounded_and_displaces_no_client_in_use(tmp_path):
    with ThreadServer(tmp_path, account_limits=AccountLimits(unused_clients=3)) as server:
        connector = Connector(server)
        tokens = connector.connect(join(server.team(), "ada"))
        flood = [Connector(server) for _ in range(8)]
        assert [client.exchange("x").status for client in flood] == [401] * 5 + [400] * 3
        granted(connector.refresh(tokens))


@pytest.mark.parametrize(
    ("callback", "shown"),
    [
        ("vscode://example.agent/oauth/callback", "vscode://example.agent"),
        ("vscode-insiders://example.agent/mcp-auth/callback/1f?windowId=2", "vscode-insiders://example.agent"),
        ("com.example.app:/oauth2redirect", "com.example.app:"),
    ],
)
def test_a_native_app_uses_its_own_scheme_and_consent_shows_it(server, visitor, callback, shown):
    """RFC 8252 §7.1."""
    app = Connector(server, callback=callback)
    text = visitor.get(app.authorize_path()).text
    assert f"the app that opens {shown}" in text and "any program can use this name" in text
    location = visitor.submit(decision="approve").location
    assert location.startswith(callback)
    assert app.works(granted(app.exchange(query_of(location)["code"])))
    assert visitor.get(app.authorize_path(redirect_uri=callback + "x")).status == 400
    # A faulty request opens no app unless the person follows a link.
    assert visitor.get(app.authorize_path(code_challenge=None)).location is None
