"""Erasing one memory, a namespace, or what a leaver kept private. tests/storage covers the bucket's copies."""

import pytest

from memhold.client.http import Refused
from memhold.errors import Unavailable
from memhold.memory.core.writer import PART_BYTES


@pytest.mark.sqlite
def test_nothing_derived_from_an_erased_memory_stays_on_disk(own_server):
    team = own_server.team()
    ada, bot = team.agent("ada-code", "ada"), team.agent("bot")
    team.grant("agent:bot", "shared", "propose")
    other = ada.save("something else", namespace="shared")
    doomed = ada.save("Ines works at Fjordly. " * 400, namespace="shared", title="zqtitle", tags=["zqtag"], key="zqkey")
    ada.ok("memory_update", id=doomed, content="Ines works at Zqvalley", session="zqsession")
    ada.ok("memory_link", source_id=other, target_id=doomed)
    bot.ok("memory_update", id=doomed, content="Ines works at Zqproposal")
    ada.settle()

    def traces():
        stored = b"".join(path.read_bytes() for path in own_server.data.rglob("*") if path.is_file()).lower()
        return [
            word
            for word in (b"fjord", b"zqtitl", b"zqtag", b"zqkey", b"zqvall", b"zqsess", b"zqprop")
            if word in stored
        ]

    assert len(traces()) == 7
    assert ada.ok("memory_forget", id=doomed, erase=True)["status"] == "erased"
    assert traces() == []
    assert ada.ok("memory_related", id=other)["results"] == []
    assert "not found" in ada.refused("memory_update", id=doomed, restore=True)
    assert ada.save("a new one") > doomed


def test_erasing_anothers_memory_needs_admin_even_after_moving_it(team, ada, ben):
    theirs = ada.save("Ada's finding", namespace="shared")
    assert "`admin`" in ben.refused("memory_forget", id=theirs, erase=True)
    ben.ok("memory_update", id=theirs, namespace="users/ben")
    assert "`admin`" in ben.refused("memory_forget", id=theirs, erase=True)
    assert team.admin().ok("memory_forget", id=ada.save("another", namespace="shared"), erase=True)


def test_clearing_a_namespace_leaves_the_others(team, ada):
    for name in "ab":
        for n in range(3):
            ada.save(f"note {n}", namespace=f"projects/{name}")
    with pytest.raises(Refused, match="`admin`"):
        ada.api("POST", "/erase", {"namespace": "projects/a"})
    assert team.admin().api("POST", "/erase", {"namespace": "projects/a"})["erased"] == 3
    assert ada.timeline() == [6, 5, 4]


def test_an_admin_erases_a_leavers_private_memories_unread(team, ada, ben, cli):
    admin = team.admin()
    ada.save("private")
    ada.save("the agent's own", namespace="agents/ada-code")
    shared, bens = ada.save("shared", namespace="shared"), ben.save("Ben's")
    assert "still in" in cli.fails(admin, "erase", "--leaver", "ada", "--yes")
    admin.api("DELETE", "/users/ada")
    assert "--yes" in cli.fails(admin, "erase", "--leaver", "ada")
    assert "admin" in cli.fails(team.agent("ben-cli", "ben", manage=True), "erase", "--leaver", "ada", "--yes")
    assert cli.json(admin, "erase", "--leaver", "ada", "--yes")["erased"] == 2
    assert ben.timeline() == [bens, shared]


def test_erasing_a_leaver_drops_what_sync_found_in_their_private_text(team, ben):
    note, step = ben.save("See zqplan.md"), {"namespace": "projects/api", "lease": "0" * 8}
    ben.api("POST", "/sync/begin", step | {"source": {"name": "api"}})
    findings = {"wording": "0" * 8, "citations": [{"written": "zqplan.md", "path": "docs/zqplan.md"}]}
    ben.api("POST", "/sync/checks", step | {"checks": [{"id": note, "revision": 1, "findings": findings}]})
    ben.ok("memory_update", id=note, namespace="shared", content="Fit for the team")
    team.api("DELETE", "/users/ben")
    team.api("POST", "/erase", leaver="ben")
    with team.server.runtime.services.store.vault(team.id).read() as tx:
        assert tx.rows("SELECT * FROM note_checks") == []


def test_a_refused_clearing_erases_nothing(team, ada, ben):
    own, theirs = ben.save("-" * PART_BYTES), ada.save("Ada's finding", namespace="shared")
    ben.ok("memory_update", id=theirs, namespace="users/ben")
    with pytest.raises(Refused, match="`admin`"):
        ben.api("POST", "/erase", {"namespace": "users/ben"})
    assert ben.timeline() == [theirs, own]


def test_a_deletion_whose_traces_cannot_be_cleared_says_both(server, team, ada, monkeypatch):
    def refuse(self):
        raise Unavailable("Nothing was changed: the server's disk is full.")

    bot = team.agent("bot")
    team.grant("agent:bot", "shared", "propose")
    memory, proposal = ada.save("a secret"), bot.save("another", namespace="shared")
    monkeypatch.setattr(type(server.runtime.services.store.vault(team.id)), "scrub", refuse)
    for reply in (
        ada.call("memory_forget", id=memory, erase=True),
        bot.call("memory_review", action="reject", id=proposal),
    ):
        assert not reply.error and "traces" in reply.text and "Nothing was changed" not in reply.text
    assert ada.timeline() == [] and bot.ok("memory_review")["proposals"] == []


def test_erasing_a_leaver_puts_back_what_they_took_from_the_team(team, ada, ben):
    admin = team.admin()
    taken, own = ada.save("ours", namespace="shared", key="k"), ben.save("withdrawn", namespace="shared")
    for number in (taken, own):
        ben.ok("memory_update", id=number, namespace="users/ben")
    ben.ok("memory_update", id=taken, content="zqprivate")
    admin.api("DELETE", "/users/ben")
    reply = admin.api("POST", "/erase", {"leaver": "ben"})
    assert (reply["erased"], reply["returned"]) == (1, 1)
    assert ada.search("ours") == ada.timeline() == [taken]
    assert ada.ok("memory_get", id=taken, revision=1)["content"] == "ours"
    with team.server.runtime.services.store.vault(team.id).read() as tx:
        assert tx.rows("SELECT namespace, content FROM revisions") == [("shared", "ours")]
        assert tx.rows("SELECT name, bytes FROM namespaces") == [("shared", 8)]
