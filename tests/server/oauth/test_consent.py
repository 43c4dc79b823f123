from tests.support.oauth import Connector, granted, query_of
from tests.support.sign_in import Visitor, join


def acting_as(connector, tokens):
    return connector.agent(tokens).api("GET", "/whoami")["agent"]


def test_the_page_says_who_asks_where_access_goes_and_as_which_agent(server, team, visitor, connector):
    page = visitor.get(Connector(server, callback="https://notebook.example/in").authorize_path())
    for words in ("Connect Notebook?", "unverified", "Access goes to notebook.example", team.name, "Signed in as ada"):
        assert words in page.text
    assert page.form().values["new_agent"] == ["ada-notebook"]
    assert "a program on this computer" not in page.text
    assert "a program on this computer" in visitor.get(connector.authorize_path()).text


def test_a_client_name_stays_text(server, visitor):
    connector = Connector(server, client_name='"><script>x</script>\u202e\n\0é')
    for browser in (Visitor(server.url), visitor):
        page = browser.get(connector.authorize_path(state='"><script>'))
        assert '"><script>x</script> é' in page.text
        assert "script" not in dict(page.tags)


def test_reconnecting_reuses_the_agent_even_after_a_new_registration(server, visitor, connector):
    assert acting_as(connector, connector.connect(visitor, {"new_agent": " Scribe "})) == "scribe"
    again, other = Connector(server), Connector(server, client_name="Claude Code (memhold)")
    assert acting_as(again, again.connect(visitor)) == "scribe"
    assert acting_as(again, again.connect(visitor, {"agent": None, "new_agent": None})) == "scribe"
    assert acting_as(other, other.connect(visitor)) == "ada-claude-code"


def test_nobody_consents_as_a_colleagues_agent_or_a_bot(team, visitor, connector):
    team.agent("ada-notebook", "ben")
    team.agent("ci")
    visitor.get(connector.authorize_path())
    for name in ("ada-notebook", "ci"):
        page = visitor.submit(decision="approve", agent=name)
        assert (page.status, "is taken" in page.text) == (409, True)
    assert acting_as(connector, connector.connect(visitor)) == "ada-notebook-2"


def test_a_person_narrows_a_client_to_reading(visitor, connector):
    for choices, scope in (({"access": "read"}, None), ({"access": "write"}, "memory:read")):
        tokens = connector.connect(visitor, choices, scope=scope)
        assert tokens["scope"] == "memory:read"
        assert "read-only" in connector.agent(tokens).refused("memory_save", content="x")


def test_a_person_narrows_a_client_to_some_namespaces(ada, visitor, connector):
    _, shared, api, _ = (
        ada.save(f"In {n}", namespace=n) for n in ("users/ada", "shared", "projects/api", "projects/b")
    )
    choices = {"reach": "some", "namespaces": ["shared"], "other_namespaces": "projects/a*, users/ben"}
    tokens = granted(connector.refresh(connector.connect(visitor, choices)))
    assert set(connector.agent(tokens).timeline()) == {shared, api}


def test_only_namespaces_that_the_person_may_read_are_offered(team, ben, visitor, connector):
    ben.save("Private", namespace="agents/ben-code")
    ben.save("Open", namespace="projects/api")
    page = visitor.get(connector.authorize_path())
    offered = [given["value"] for _, given in page.tags if given.get("name") == "namespaces"]
    assert offered == ["users/ada", "shared", "projects/*", "projects/api"]
    assert "ben" not in page.text.split() and "ben-code" not in page.html


def test_a_mistake_keeps_the_choices_and_can_be_corrected(visitor, connector):
    visitor.get(connector.authorize_path())
    assert "at least one namespace" in visitor.submit(decision="approve", reach="some", access="read").text
    assert "lower-case letters" in visitor.submit(decision="approve", namespaces="shared", new_agent="my agent").text
    code = query_of(visitor.submit(decision="approve", new_agent="mine").location)["code"]
    assert granted(connector.exchange(code))["scope"] == "memory:read"


def test_an_admins_connector_never_manages(team, connector):
    tokens = connector.connect(join(team, "root", "admin"), {"manage": "yes"}, scope="memory:write manage")
    assert connector.agent(tokens).client.send("GET", "/api/v1/users").status == 403


def test_someone_else_can_sign_in_from_the_consent_page(team, visitor, connector):
    join(team, "ben")
    visitor.get(connector.authorize_path())
    visitor.submit("/sign-out")
    assert "Signed in as ben" in visitor.sign_in(team.name, "ben").text
    assert "Connect Notebook?" in visitor.page.text
