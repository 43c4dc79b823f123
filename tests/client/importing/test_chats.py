"""The documents inside chat exports, Slack's threads, and forks of the reference memory format."""

import json

from tests.client.importing import samples
from tests.client.importing.samples import NINE, chatgpt_node, lines, read_one, zipped


def artifact(**given):
    return {"type": "tool_use", "name": "artifacts", "input": {"id": "policy", **given}}


def test_claude_ai_keeps_attachments_and_each_artifact_as_it_was_left(tmp_path):
    placeholder = "Here.\n```\nThis block is not supported on your current device yet.\n```\n"
    messages = [
        {
            "text": "Use this",
            "attachments": [{"file_name": "paste.txt", "extracted_content": "Keep logs."}],
            "files": [{"file_name": "photo.png"}],
        },
        {"text": placeholder, "content": [artifact(command="create", title="Policy", content="For 90 days.")]},
        {"text": "", "content": [{"type": "thinking"}, artifact(command="update", old_str="90", new_str="400")]},
    ]
    found = read_one(tmp_path, [{"uuid": "c", "name": "Logs", "chat_messages": messages}])
    assert [(item.title, item.content) for item in found.items] == [
        *(("Logs", "Use this"), ("paste.txt", "Keep logs.")),
        *(("Logs", "Here."), ("Policy", "For 400 days.")),
    ]
    assert {item.session for item in found.items} == {"c"}
    assert [one.what.split()[0] for one in found.left_out] == ["images", "thinking", "earlier"]


def canvas_chat(*updates):
    created = json.dumps({"name": "Letter", "content": "Dear council, the bins."})
    mapping = chatgpt_node("a", None, "assistant", created, recipient="canmore.create_textdoc")
    mapping |= chatgpt_node("b", "a", "assistant", json.dumps({"updates": updates}), recipient="canmore.update_textdoc")
    mapping |= chatgpt_node("c", "b", "assistant", "Done. \ue200cite\ue202turn0search1\ue201")
    return [{"title": "Bins", "current_node": "c", "mapping": mapping}]


def test_chatgpt_keeps_each_canvas_as_it_was_left(tmp_path):
    found = read_one(tmp_path, canvas_chat({"pattern": r"the (\w+)\.", "replacement": r"our \1 are full."}))
    assert [(one.title, one.content) for one in found.items] == [
        ("Bins", "Done."),
        ("Letter", "Dear council, our bins are full."),
    ]


def test_an_edit_that_does_not_fit_is_kept_beside_its_canvas(tmp_path):
    found = read_one(tmp_path, canvas_chat({"pattern": "(?<=x)(", "replacement": "Yours, Ada"}))
    assert found.texts[1] == "Dear council, the bins.\n\nYours, Ada"
    assert "did not fit" in found.notices[0].message


def test_edits_cannot_multiply_a_canvas_without_end(tmp_path):
    found = read_one(tmp_path, canvas_chat(*[{"pattern": "(?s)(.+)", "replacement": r"\1" * 3000}] * 3))
    assert sum(map(len, found.texts)) < 100_000


def test_slack_comes_in_by_thread(tmp_path):
    found = read_one(tmp_path, zipped(samples.SLACK), "export.zip")
    alone, thread = found.items
    assert alone.content == "ben: Lunch & [menu](https://example.com/m)"
    assert thread.content == "Ada: @ben which queue, in #ops?\n\nben: The new one"
    assert (thread.occurred_at, thread.source, thread.metadata["people"]) == (NINE, "slack, by Ada", ["Ada", "ben"])
    assert (len(found.skipped), [one.what for one in found.left_out]) == (3, ["field `reactions`"])


def test_forks_of_the_reference_format_keep_their_dates_and_plain_text(tmp_path):
    said = [{"text": "Old", "timestamp": "2025-05-02"}, {"content": "New", "timestamp": "2026-01-05T09:00:00Z"}]
    graph = lines(
        {"name": "Mailer", "entityType": "service", "observations": said},
        {"name": "Ledger", "entityType": "service", "observations": ["Closes"], "createdAt": NINE, "version": 2},
    )
    mailer, ledger = read_one(tmp_path, graph).items
    assert (mailer.content, mailer.occurred_at) == ("Mailer (service)\n- Old (2025-05-02)\n- New", NINE)
    assert (ledger.occurred_at, ledger.metadata) == (NINE, {"version": 2})
