from memhold.client.editors.catalog import NAMES
from memhold.server.console.sections.connect import CLIENTS
from memhold.storage.interface import CopyState
from tests.support.console import main_of, press


def legends(page):
    return [[item.text for item in one.find("li")] for one in main_of(page).find("ul", **{"class": "legend"})]


def test_an_empty_vault_starts_with_how_to_connect(server, admin, ada):
    page = admin.get("/")
    assert "Connect your first agent" in page.text and f"memhold login {server.url}" in page.text
    ada.save("A first memory")
    assert "Saved by agent" in admin.get("/").text


def test_every_client_has_steps_with_this_servers_url(server, member):
    assert set(NAMES) <= CLIENTS.keys()
    for client in CLIENTS:
        text = member.get(f"/connect?client={client}").text
        assert f"{server.url}/mcp" in text
        assert (f"memhold setup {client}" in text) == (client in NAMES)
    assert "cannot reach" in member.get("/connect?client=claude-ai").text


def test_the_charts_follow_saves_moves_and_erasures(admin, ada, ben):
    for text in ("one", "two"):
        ada.save(text, content_type="decision")
    shared = ben.save("three", namespace="shared")
    ben.save("private to ben")
    assert legends(admin.get("/")) == [["ada-code 2", "ben-code 1"], ["decision 2", "note 1"]]
    ben.ok("memory_update", id=shared, namespace="users/ben")
    ada.ok("memory_forget", id=1, erase=True)
    assert legends(admin.get("/?days=364")) == [["ada-code 1"], ["decision 1"]]


def test_the_quota_counts_what_the_person_may_see(server, team, admin, ada, ben):
    server.operator.api("PATCH", f"/tenants/{team.name}", {"max_memories": 50, "max_bytes": 2000, "max_agents": 4})
    ada.save("ten bytes!")
    ben.save("private to ben")
    text = admin.get("/").text
    assert all(part in text for part in ("Memories1 of 50", "Text10 bytes of 2 kB", "Agents2 of 4"))


def test_a_backup_that_lags_is_shown_with_a_warning(server, team, admin, ada, monkeypatch):
    ada.save("A memory")
    assert "copies to no bucket" in admin.get("/").text
    vault = type(server.runtime.services.store.vault(team.id))
    monkeypatch.setattr(vault, "copy_state", lambda _: CopyState(42, server.clock() - 180))
    text = admin.get("/").text
    assert "42 s behind" in text and "last copied 3 minutes ago" in text and "the backup lags" in text


def test_an_entity_gets_a_page_and_other_names(admin, ada):
    ada.save("billing-api retries twice, see OPS-7.", namespace="shared")
    ada.save("The till is slow on Mondays.", namespace="shared")
    assert "billing-api" in admin.get("/entities?kind=service").text and "OPS-7" not in admin.page.text
    page = admin.get("/entity?name=billing-api")
    assert "OPS-7" in page.text and "Mondays" not in page.text
    assert "Mondays" in press(admin, "Save the card", aliases="the till").text


def test_the_graph_draws_links_and_corrections(admin, ada):
    assert "No links yet" in admin.get("/graph").text
    for title in ("Evidence", "Old plan", "Elsewhere"):
        ada.save(title)
    ada.ok("memory_link", source_id=1, target_id=2, relation="supports")
    ada.save("New plan", supersedes=[2])
    for address in ("/graph", "/graph?around=4"):
        page = main_of(admin.get(address))
        assert sorted(box.find("b")[0].text for box in page.find("foreignobject")) == [
            "Evidence",
            "New plan",
            "Old plan",
        ]
        assert sorted(label.text for label in page.find("text")) == ["supersedes", "supports"]
