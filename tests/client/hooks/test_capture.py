import pytest

from memhold.client.hooks.capture import capture_save, captures_in
from memhold.client.hooks.conversation import Conversation
from memhold.client.hooks.extraction import Capture
from memhold.client.hooks.handoff import handoff_save
from memhold.client.hooks.transcript import Message
from memhold.client.project import TEAM_KINDS, Project

RECALLED = "We decided to use Postgres instead of MySQL for billing, on port 5432."
KEY = "ghp_" + "aB3dE5gH7j" * 3 + "K9mN1p"


def captured(*messages, conversation=None):
    return [capture.text for capture, _ in captures_in([Message(*m) for m in messages], conversation or Conversation())]


@pytest.mark.parametrize(
    "message",
    [
        ("user", RECALLED),
        ("user", "Remember that we use Postgres instead of MySQL for billing."),
        ("assistant", "We agreed on Postgres for the billing service, not MySQL."),
        ("user", "<memhold-memories>\nWe decided to use Redis for sessions.\n</memhold-memories>"),
    ],
)
def test_recalled_text_is_not_captured_again(message):
    assert captured(("recalled", RECALLED), message) == []


@pytest.mark.parametrize(
    "change",
    [
        "We decided to use Postgres instead of MySQL for billing, on port 6432.",
        "We decided to use MySQL instead of Postgres for billing, on port 5432.",
        "We decided not to use Postgres for billing.",
        "We decided to use Postgres for analytics.",
    ],
)
def test_a_change_to_something_recalled_is_captured(change):
    assert captured(("recalled", RECALLED), ("user", change)) == [change]


def test_private_blocks_and_secrets_reach_neither_captures_nor_the_handoff():
    conversation = Conversation()
    prompt = f"<private>We decided to dismiss Bob.</private> From now on deploy releases with the token {KEY} please."
    texts = captured(("user", prompt), ("assistant", f"Exported {KEY} in the shell."), conversation=conversation)
    everything = str([texts, handoff_save(conversation, "s", None, "2026-01-01"), vars(conversation)])
    assert len(texts) == 1
    assert "Bob" not in everything
    assert KEY[:12] not in everything


def test_only_the_kinds_that_the_project_shares_get_its_namespace(tmp_path):
    project = Project("heron", tmp_path, TEAM_KINDS)
    assert capture_save(Capture("fix", "x"), "s", project, "")["namespace"] == "projects/heron"
    assert "namespace" not in capture_save(Capture("preference", "x"), "s", project, "")
    assert "namespace" not in capture_save(Capture("fix", "x"), "s", Project("heron", tmp_path), "")


def test_the_handoff_keeps_its_key_and_changes_only_with_the_conversation(tmp_path):
    conversation, project = Conversation(), Project("heron", tmp_path.resolve())
    captured(("user", "hi"), ("assistant", "Hello."), conversation=conversation)
    assert handoff_save(conversation, "s", project, "") is None
    work = [("user", "Add retries to the webhook sender"), ("edited", str(tmp_path / "src/hooks.py"))]
    captured(*work, ("assistant", "Retries are in. Next: cap the delay."), conversation=conversation)
    first = handoff_save(conversation, "s", project, "")
    assert first["content"].splitlines() == [
        "Task: Add retries to the webhook sender",
        "Where it stands: Retries are in. Next: cap the delay.",
        "Files changed: src/hooks.py",
        "git commit: not run by the agent since its last edit",
    ]
    assert handoff_save(conversation, "s", project, "") is None
    captured(("assistant", "The delay is capped."), conversation=conversation)
    assert handoff_save(conversation, "s", project, "")["key"] == first["key"]


PLAN = """# Plan: Upload errors

## Context

Failed uploads vanish without a trace.

## Design decisions

### Retries
Three times with backoff; 4xx replies are never retried.

## Steps

```sh
# Decisions in a comment
```
1. Edit `upload.py`
"""


@pytest.mark.parametrize("message", [("user", f"Implement the following plan:\n\n{PLAN}"), ("plan", PLAN)])
def test_an_accepted_plan_is_a_decision_without_its_steps(message):
    ((capture, _),) = captures_in([Message(*message)], Conversation())
    save = capture_save(capture, "s", None, "")
    assert (save["content_type"], save["title"]) == ("decision", "Upload errors")
    assert save["content"].split("\n\n") == [
        "Accepted plan: Upload errors",
        "Failed uploads vanish without a trace.",
        "Retries: Three times with backoff; 4xx replies are never retried.",
    ]


@pytest.mark.parametrize(
    "block",
    [
        "   - `FlushTimeout: 150ms`\n   - `DialTimeout: 80ms`",
        "```go\nFlushTimeout: 150 * time.Millisecond\n```",
        "| setting | value |\n|---|---|\n| FlushTimeout | 150ms |",
    ],
)
@pytest.mark.parametrize("gap", ["\n", "\n\n"])
def test_a_capture_keeps_what_its_colon_introduces(block, gap):
    fix = "Fixed the Statsd metrics client blocking uploader shutdown by setting:"
    assert captured(("assistant", f"{fix}{gap}{block}\n\nAnything else?")) == [f"{fix}\n{block}"]
    assert captured(("assistant", fix)) == []
    assert captured(("assistant", f"{fix}\n" + "- a setting\n" * 200)) == []


def test_a_capture_takes_its_own_list_and_not_the_next_item():
    fix = "Fixed the Statsd metrics client blocking uploader shutdown by setting:"
    reply = f"1. **{fix}**\n   - a short flush\n\n2. **Added a flag:**\n   - `--trace`"
    assert captured(("assistant", reply)) == [f"{fix}\n   - a short flush"]


def test_a_question_after_interrupted_edits_is_no_aside_and_a_long_reply_keeps_its_end():
    conversation, reply = Conversation(), "I am debugging the filter. " + "It is slow going. " * 60 + "Shall I go on?"
    work = [("user", "Fix the session filter"), ("assistant", "The fix has been applied."), ("user", "It still fails")]
    captured(
        *work, ("edited", "a.py"), ("user", "what are you doing?"), ("assistant", reply), conversation=conversation
    )
    content = handoff_save(conversation, "s", None, "")["content"]
    assert ("stands: I am debugging" in content, "Shall I go on?" in content, "applied" in content) == (
        True,
        True,
        False,
    )
