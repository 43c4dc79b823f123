import json

import pytest


def entries(agent, /, **filters):
    return agent.api("GET", "/audit", filters)["entries"]


def test_every_change_is_logged_with_its_credential_and_without_text(team):
    admin = team.admin()
    admin.api("POST", "/users", {"name": "cleo"})
    key = admin.api("POST", "/keys", {"agent": "bot"})
    admin.api("PUT", "/grants", {"subject": "agent:bot", "namespace": "ops", "level": "read"})
    admin.api("DELETE", f"/keys/{key['id']}")
    saved = admin.save("zqcontent", title="zqtitle", tags=["zqtag"], session="zqsession", key="zqkey", namespace="ops")
    admin.ok("memory_update", id=saved, content="zqchanged")
    admin.ok("memory_pin", id=saved)
    admin.ok("memory_forget", id=saved)
    admin.ok("memory_forget", id=saved, erase=True)
    log = entries(admin, agent="root-cli")
    assert sorted(entry["action"] for entry in log) == sorted(
        ["user.add", "agent.create", "key.create", "acl.grant", "key.revoke"]
        + [f"memory.{action}" for action in ("save", "update", "pin", "forget", "erase")]
    )
    assert {entry["credential"] for entry in log} == {admin.key_id}
    assert "zq" not in json.dumps([entry | {"credential": 0, "target": 0} for entry in log])
    assert key["token"] not in json.dumps(log)


def test_the_log_shows_only_what_the_caller_may_read(team, ada, ben):
    ada.save("private")
    shared = ada.save("shared", namespace="shared")
    assert [entry["target"] for entry in entries(ben)] == [str(shared)]
    assert [entry["target"] for entry in entries(team.admin(), action="memory.*")] == [str(shared)]


def test_pages_join_without_gap_or_repeat(ada):
    saved = [str(ada.save(f"note {n}")) for n in range(7)]
    seen, cursor = [], None
    while True:
        page = ada.api("GET", "/audit", {"limit": 2, "cursor": cursor})
        seen += [entry["target"] for entry in page["entries"]]
        if not (cursor := page["next_cursor"]):
            break
    assert seen == saved[::-1]


@pytest.mark.parametrize(
    ("tampering", "finding"),
    [
        ("UPDATE audit SET actor = 'ben-code' WHERE number = 2", "entry 2 was altered"),
        ("DELETE FROM audit WHERE number = 2", "entry 2 is missing"),
        ("DELETE FROM audit WHERE number = 3", "should not end at entry 2"),
    ],
)
def test_an_edited_or_removed_entry_is_detected(server, team, ada, cli, tampering, finding):
    admin = team.admin()
    for n in range(3):
        ada.save(f"note {n}")
    assert cli.json(admin, "audit", "verify")["ok"]
    with server.runtime.services.store.vault(team.id).write() as tx:
        tx.execute(tampering)
    assert finding in cli.fails(admin, "audit", "verify")


def test_a_head_kept_elsewhere_exposes_a_log_rewritten_whole(server, team, ada):
    ada.save("a note")
    head = team.api("GET", "/audit/verify")["logs"][1]["head"]
    ada.save("another")
    assert team.api("GET", "/audit/verify", expect=head)["ok"]
    with server.runtime.services.store.vault(team.id).write() as tx:
        tx.execute("DELETE FROM audit")
        tx.execute("DELETE FROM audit_head")
    assert not team.api("GET", "/audit/verify", expect=head)["ok"]
