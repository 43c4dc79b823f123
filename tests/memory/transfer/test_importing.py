"""Imports through the command, against a real server."""

import json
import tarfile

import pytest

from memhold.client.http import Client, Refused, Unreachable
from memhold.schemas.importing import Item, NewLink
from memhold.storage.accounts import erasures
from tests.client.importing import samples
from tests.client.importing.samples import lines, write

COUNTS = ("imported", "duplicates", "skipped", "failed")
TOKEN = "ghp_" + "Zx9Qw8Er7Ty6Ui5Op4As3Df2Gh1Jk0LmNbVc"


@pytest.fixture
def bring(cli, tmp_path):
    """Imports `content` as a file, and returns the summary whether or not the command failed."""

    def run(agent, content, *options):
        if content is not None:
            write(tmp_path, {"source": content})
        done = cli.run(agent, "import", tmp_path / "source", "--json", *run.always, *options)
        summary = json.loads(done.stdout)
        assert (done.exit_code == 0) == (not summary.get("failed") and "error" not in summary)
        return summary

    run.always = []
    return run


def counts(summary):
    return tuple(summary[name] for name in COUNTS)


def notes(*texts, **fields):
    return lines(*({"content": text, **fields} for text in texts))


def undo(agent, import_id):
    return agent.api("POST", "/undo", {"batch": import_id, "apply": True})


def live(agent):
    return sorted(entry["snippet"] for entry in agent.ok("memory_timeline", limit=100)["results"])


@pytest.mark.parametrize("name", samples.EVERY_TEXT_FORMAT)
def test_every_format_previews_imports_and_adds_nothing_twice(bring, ada, name):
    preview = bring(ada, samples.EVERY_TEXT_FORMAT[name], "--dry-run")
    assert (preview["format"], live(ada), preview["import_id"]) == (name, [], None)
    first = bring(ada, None)
    assert counts(first) == counts(preview)
    assert first["imported"] > 0 == first["failed"]
    second = bring(ada, None)
    assert (second["imported"], second["duplicates"], second["links"]) == (0, first["imported"], 0)
    assert [entry["id"] for entry in ada.api("GET", "/imports")["imports"]] == [first["import_id"]]


def test_a_mnemon_vault_keeps_dates_pins_links_and_supersession(bring, ada, tmp_path):
    samples.mnemon_vault(tmp_path / "source").close()
    assert counts(bring(ada, None, "--namespace", "shared")) == (4, 0, 2, 0)
    assert live(ada) == ["Jobs run on PostgreSQL.", "The SDK is at 4."]
    queue = ada.ok("memory_get", id=ada.search("PostgreSQL")[0])
    assert (queue["author"], queue["source"], queue["namespace"]) == ("ada-code", "mnemon, by ben-claude", "shared")
    assert (queue["occurred_at"], queue["pinned"], queue["content_type"]) == ("2026-01-05T09:00:00Z", True, "decision")
    assert ada.ok("memory_get", id=queue["supersedes"][0])["content"] == "Jobs run on Redis."
    assert [link["snippet"] for link in queue["links"]] == ["The SDK is at 4."]


def test_a_second_run_leaves_later_changes_alone(bring, ada):
    bring(ada, notes("Edited", "Forgotten", "Corrected"))
    ada.ok("memory_update", id=1, content="Better")
    ada.ok("memory_forget", id=2)
    ada.save("Right", supersedes=[3])
    assert counts(bring(ada, None)) == (0, 3, 0, 0)
    assert live(ada) == ["Better", "Right"]


def test_repeats_merge_as_saves_do_but_messages_stay_apart(bring, ada):
    ada.save("Saved before")
    assert counts(bring(ada, notes("Saved before", "Twice", "Twice"))) == (1, 2, 0, 0)
    chats = [{"uuid": name, "chat_messages": [{"uuid": n, "text": "yes"} for n in "12"]} for name in "ab"]
    assert counts(bring(ada, chats)) == (4, 0, 0, 0)
    assert counts(bring(ada, chats)) == (0, 4, 0, 0)


def test_an_old_file_does_not_overrule_a_key(bring, ada):
    ada.save("The port is 9000", key="port", occurred_at="2026-02-01")
    bring(ada, notes("The port is 8000", key="port", date="2026-01-01"))
    assert live(ada) == ["The port is 9000"]
    newer = bring(ada, notes("The port is 9500", key="port", date="2026-03-01"))
    assert live(ada) == ["The port is 9500"]
    undo(ada, newer["import_id"])
    assert live(ada) == ["The port is 9000"]


def test_access_rules_hold(bring, team, ada, ben):
    team.grant("user:ada", "handbook", "propose")
    rows = lines(*({"content": "Text", "namespace": name} for name in ("users/ben", "handbook", "shared", "No Such")))
    summary = bring(ada, rows)
    assert [failure["place"][-6:] for failure in summary["failures"]] == ["line 1", "line 2", "line 4"]
    assert "may not import in users/ben" in summary["failures"][0]["reason"]
    assert len(live(ben)) == 1
    assert bring(ada, None, "--namespace", "users/ben")["error"] == "forbidden"
    assert bring(team.agent("reader", "ada", read_only=True), None)["error"] == "forbidden"
    assert bring(ada, None, "--tenant", "other")["error"] == "forbidden"


def test_secrets_are_redacted_or_refused(bring, team, ada):
    summary = bring(ada, notes(f"The token is {TOKEN}", title=TOKEN, tags=[TOKEN], author=TOKEN))
    assert "redacted" in summary["warnings"][0]["message"]
    assert TOKEN not in json.dumps(ada.ok("memory_get", id=1))
    team.api("PATCH", "/policy", secrets="refuse")
    assert counts(bring(ada, notes(f"Another {TOKEN}", "Harmless"))) == (1, 0, 0, 1)


def test_the_quota_holds_and_a_later_run_brings_the_rest(bring, server, team, ada):
    bring.always += ["--batch-size", "2"]
    server.operator.api("PATCH", f"/tenants/{team.name}", {"max_memories": 3})
    assert counts(bring(ada, notes(*"ABCDE"), "--dry-run")) == (3, 0, 0, 2)
    summary = bring(ada, None)
    assert counts(summary) == (3, 0, 0, 2)
    assert "quota" in summary["failures"][0]["reason"]
    server.operator.api("PATCH", f"/tenants/{team.name}", {"max_memories": 0})
    assert counts(bring(ada, None)) == (2, 3, 0, 0)


@pytest.fixture
def wire(monkeypatch, bring):
    """Records the batches that reach the server. `fault(number, body)` may raise, before or after one is stored."""

    class Wire:
        def __init__(self):
            self.sent = []
            self.before = self.after = lambda number, body: None

    wire, request = Wire(), Client.request

    def through(self, method, path, body=None):
        if path != "/imports/items":
            return request(self, method, path, body)
        wire.before(len(wire.sent), body)
        reply = request(self, method, path, body)
        wire.sent.append([item["content"] for item in body["items"]])
        wire.after(len(wire.sent), body)
        return reply

    monkeypatch.setattr(Client, "request", through)
    bring.always += ["--batch-size", "2"]
    return wire


def fail_if(condition, error):
    def fault(number, body):
        if condition(number, body):
            raise error

    return fault


def test_an_interrupted_import_resumes_and_is_undone_as_one(bring, cli, ada, wire):
    wire.before = fail_if(lambda number, body: number == 2, Refused(500, {"message": "The server failed."}))
    first = bring(ada, notes(*"ABCDEF"))
    assert (first["imported"], "resume" in first["message"]) == (4, True)
    wire.before = lambda number, body: None
    second = bring(ada, None)
    assert (counts(second), second["import_id"]) == ((2, 4, 0, 0), first["import_id"])
    assert wire.sent == [["A", "B"], ["C", "D"], ["E", "F"]]
    assert cli.json(ada, "undo", "--batch", first["import_id"], "--yes")["memories"] == 6


def test_an_interrupted_import_that_was_undone_starts_afresh(bring, ada, wire):
    wire.before = fail_if(lambda number, body: number == 1, Refused(500, {"message": "The server failed."}))
    undo(ada, bring(ada, notes(*"ABCD"))["import_id"])
    wire.before = lambda number, body: None
    assert (counts(bring(ada, None)), live(ada)) == ((4, 0, 0, 0), list("ABCD"))


def test_a_lost_reply_a_rate_limit_and_a_small_proxy_cost_nothing(bring, ada, wire):
    faults = [Refused(429, {"message": "Slow down", "retry_after": 0}), Refused(413, {"message": "Too large"})]

    def before(number, body):
        if faults:
            raise faults.pop(0)

    wire.before, wire.after = before, fail_if(lambda number, body: number == 3, Unreachable("No reply."))
    assert counts(bring(ada, notes(*"ABCD"))) == (4, 0, 0, 0)
    assert live(ada) == list("ABCD")


def test_undo_keeps_what_was_there_and_what_was_changed_since(bring, cli, ada):
    ada.save("Saved before")
    import_id = bring(ada, notes("Saved before", "Untouched", "Edited"))["import_id"]
    ada.ok("memory_update", id=3, content="Better")
    undone = undo(ada, import_id)
    assert (undone["memories"], undone["left"], live(ada)) == (1, 1, ["Better", "Saved before"])
    assert "undone" in cli.text(ada, "import", "--list")
    assert undo(ada, import_id)["memories"] == 0
    assert counts(bring(ada, None)) == (1, 2, 0, 0)


def test_undo_can_erase_and_takes_back_links(bring, cli, ada, tmp_path):
    ada.save("See [[b]]", title="a")
    ada.save("Plain", title="b")
    folder = write(tmp_path / "notes", {"a.md": "See [[b]]", "b.md": "Plain", "c.md": "New"})
    summary = cli.json(ada, "import", folder)
    assert (summary["links"], len(ada.ok("memory_related", id=1)["results"])) == (1, 1)
    assert "First: memhold undo" in cli.fails(ada, "import", "--erase", summary["import_id"], "--yes")
    undo(ada, summary["import_id"])
    assert "--yes" in cli.fails(ada, "import", "--erase", summary["import_id"])
    assert cli.json(ada, "import", "--erase", summary["import_id"], "--yes")["erased"] == 1
    assert "undone" in cli.text(ada, "import", "--list")
    assert "forgotten" not in ada.refused("memory_get", id=3)
    assert ada.ok("memory_related", id=1)["results"] == []


def test_a_row_with_only_a_title_is_kept(bring, ada):
    assert counts(bring(ada, "Name,Description\nUse pnpm,\n,\nTests,Run make\n")) == (2, 0, 0, 0)
    assert live(ada) == ["Run make", "Use pnpm"]


def test_an_embedded_picture_is_not_a_missing_link(cli, ada, tmp_path):
    summary = cli.json(ada, "import", write(tmp_path / "notes", {"a.md": "![[plan.png]] and [[Nowhere]]"}))
    assert [warning["count"] for warning in summary["warnings"]] == [1]


def test_standard_input_and_the_summary_in_words(cli, ada):
    done = cli.run(ada, "import", "-", stdin="content;date\nTea;2026-01-05\nCoffee;soon\n;2026-01-06\n")
    assert done.exit_code == 1
    assert done.stdout.startswith("Imported 1 memory (csv): 0 duplicates, 1 skipped, 1 failed.\nInto: users/ada\n")
    assert "Failed: standard input, line 3: 'soon' is not a date" in done.stdout


@pytest.mark.parametrize(
    ("content", "found"),
    [
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not a text file"),
        ("", "an empty file"),
        ("[ ]\n", "an empty list"),
        (tarfile.TarInfo("notes.md").tobuf(), "a tar archive"),
        ([{"chat_messages": []}], "an empty conversation"),
    ],
    ids=["image", "empty", "list", "tar", "chat"],
)
def test_finding_nothing_is_a_failure_that_says_what_was_found(bring, ada, content, found):
    assert found in bring(ada, content)["message"]


def test_only_the_operator_may_set_ids_authors_and_times(ada):
    import_id = ada.api("POST", "/imports/begin", {"source": "s"})["import_id"]
    forged = {"content": "Text", "id": 77, "author": "ben-code", "editor": "ben-code", "created_at": "2020-01-01"}
    bad = [None, {"content": " "}, {"content": "x", "occurred_at": "NaN"}, {"content": "x", "revisions": [{}]}]
    reply = ada.api("POST", "/imports/items", {"import_id": import_id, "items": [forged, *bad]})
    assert (reply["ids"], len(reply["failures"])) == ([1, None, None, None, None], 4)
    memory = ada.ok("memory_get", id=1)
    assert (memory["author"], memory["updated_by"], memory["source"]) == (
        "ada-code",
        "ada-code",
        "memhold, by ben-code",
    )
    assert not memory["created_at"].startswith("2020")


ODD = [None, True, -1, 2**70, 1e999, "", "\ud800", "\0", "x" * 500, "0001-01-01T00:00+14:00", [], [None], [[]], {}]


@pytest.mark.parametrize("as_operator", [False, True])
def test_any_value_in_any_field_is_taken_or_fails_only_its_item(server, team, ada, as_operator):
    caller = server.operator if as_operator else ada

    def post(path, **body):
        return caller.api("POST", f"/imports/{path}", {"tenant": team.name, **body})

    run = {"import_id": post("begin", source="s")["import_id"]}
    odd = [{field: value} for field in Item.model_fields for value in ODD]
    items = [{"content": f"Text {number}"} | one for number, one in enumerate(odd)]
    items += [item | {"content": "With history", "revisions": [item]} for item in items]
    reply = post("items", **run, items=[{"content": "One"}, {"content": "Two"}, *items])
    assert reply["imported"] + len(reply["duplicates"]) + len(reply["failures"]) == len(items) + 2
    links = [{"source_id": 1, "target_id": 2, field: value} for field in NewLink.model_fields for value in ODD]
    assert post("links", **run, links=links)["linked"] >= 1
    assert list(caller.client.stream("GET", "/export", {"tenant": team.name}))[-1]["memories"] == reply["imported"]


def test_an_id_on_the_list_of_erased_ones_is_not_given_out_again(server, team):
    """A vault that was restored to before a memory was saved knows nothing of its erasure, which still applies."""
    with server.runtime.services.store.accounts.write() as tx:
        erasures.record(tx, team.id, [7])
    import_id = team.api("POST", "/imports/begin", source="s")["import_id"]
    items = [{"content": f"Text {number}", "id": number, "namespace": "shared"} for number in (7, 8)]
    reply = team.api("POST", "/imports/items", import_id=import_id, items=items)
    assert reply["ids"] == [None, 8] and "erased" in reply["failures"][0]["message"]


def test_the_audit_log_does_not_name_a_private_successor(ada, ben):
    import_id = ada.api("POST", "/imports/begin", {"source": "s"})["import_id"]
    items = [{"content": "Old", "namespace": "shared", "superseded": True}, {"content": "New"}]
    old, new = ada.api("POST", "/imports/items", {"import_id": import_id, "items": items})["ids"]
    link = {"source_id": new, "target_id": old, "relation": "supersedes"}
    assert ada.api("POST", "/imports/links", {"import_id": import_id, "links": [link]})["linked"] == 1
    (entry,) = ben.api("GET", "/audit", {"action": "memory.supersede"})["entries"]
    assert new not in entry["detail"].values()
