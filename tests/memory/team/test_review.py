import pytest

from memhold.memory.editing import proposing


@pytest.fixture
def intern(team):
    agent = team.agent("intern")
    team.grant("agent:intern", "shared", "propose")
    return agent


@pytest.fixture
def admin(team):
    return team.admin()


def waiting(agent):
    return agent.ok("memory_review")["proposals"]


def test_a_proposed_save_is_unseen_until_approved(intern, admin, ben):
    reply = intern.call("memory_save", content="deploys are frozen", namespace="shared")
    proposal = reply.data["id"]
    assert reply.data["status"] == "proposed" and "only as a proposal" in reply.text
    assert ben.search("deploys frozen") == ben.timeline() == waiting(ben) == admin.timeline() == []
    assert "not found" in ben.refused("memory_review", action="approve", id=proposal)
    assert [entry["changes"]["content"] for entry in waiting(admin)] == ["deploys are frozen"]
    admin.ok("memory_review", action="approve", id=proposal)
    assert ben.ok("memory_get", id=proposal)["author"] == "intern"
    assert waiting(admin) == []


def test_updates_and_forgets_wait_too(intern, admin, ada):
    first, second = (ada.save(text, namespace="shared") for text in ("port 5432", "old news"))
    edit = intern.ok("memory_update", id=first, content="port 6432")["proposal"]
    removal = intern.ok("memory_forget", id=second)["proposal"]
    assert ada.ok("memory_get", id=first)["revision"] == 1 and ada.timeline() == [second, first]
    for proposal in (edit, removal):
        admin.ok("memory_review", action="approve", id=proposal)
    assert ada.ok("memory_get", id=first)["content"] == "port 6432" and ada.timeline() == [first]


def test_a_proposer_cannot_pin_link_erase_or_move(intern, ada):
    first, second = (ada.save(text, namespace="shared") for text in ("one", "two"))
    for tool, arguments in [
        ("memory_pin", {"id": first}),
        ("memory_link", {"source_id": first, "target_id": second}),
        ("memory_forget", {"id": first, "erase": True}),
        ("memory_update", {"id": first, "namespace": "agents/intern"}),
    ]:
        assert "`write`" in intern.refused(tool, **arguments)


def test_a_proposal_whose_target_changed_says_so(intern, admin, ada):
    port = ada.save("port 5432", namespace="shared")
    proposal = intern.ok("memory_update", id=port, content="port 6432")["proposal"]
    ada.ok("memory_update", id=port, content="port 7432")
    assert "revision 2" in waiting(admin)[0]["target_changed"]
    assert "force=true" in admin.refused("memory_review", action="approve", id=proposal)
    admin.ok("memory_review", action="approve", id=proposal, force=True)
    assert ada.ok("memory_get", id=port)["content"] == "port 6432"


def test_rejecting_and_withdrawing(intern, admin, cli):
    first, second = (intern.save(text, namespace="shared") for text in ("one", "two"))
    assert "#1  save in shared, by intern" in cli.text(admin, "review", "list")
    assert cli.json(admin, "review", "reject", first)["status"] == "rejected"
    assert cli.json(intern, "review", "reject", second)["status"] == "withdrawn"
    assert waiting(admin) == admin.timeline() == []


def test_nobody_approves_their_own(team, ada):
    team.grant("user:ada", "shared", "admin")
    proposal = ada.ok("memory_review", action="offer", id=ada.save("an idea"), namespace="shared")["id"]
    for agent in (ada, team.agent("ada-phone", "ada")):
        assert "own proposal" in agent.refused("memory_review", action="approve", id=proposal)


def test_an_offer_shares_a_copy_without_its_history(admin, ada, ben):
    original = ada.save("rough idea")
    ada.ok("memory_update", id=original, content="polished idea")
    offer = ada.ok("memory_review", action="offer", id=original, namespace="shared")["id"]
    assert "rough" not in admin.call("memory_review").text
    admin.ok("memory_review", action="approve", id=offer)
    copy = ben.ok("memory_get", id=offer, history=True)
    assert (copy["content"], len(copy["history"]), ben.timeline()) == ("polished idea", 1, [offer])


def test_the_backlog_is_bounded(intern, admin):
    for n in range(proposing.MOST_WAITING):
        intern.save(f"idea {n}", namespace="shared")
    assert "100" in intern.refused("memory_save", content="one more", namespace="shared")
    admin.ok("memory_review", action="reject", id=1)
    assert intern.save("one more", namespace="shared")
