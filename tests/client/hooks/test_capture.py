import pytest

from memhold.client.hooks.capture import capture_save, captures_in, handoff_save
from memhold.client.hooks.conversation import Conversation
from memhold.client.hooks.extraction import Capture
from memhold.client.hooks.transcript import Message
from memhold.client.project import TEAM_KINDS, Project
from tests.support.captures import score

RECALLED = "We decided to use Postgres instead of MySQL for billing, on port 5432."
KEY = "ghp_" + "aB3dE5gH7j" * 3 + "K9mN1p"


def captured(*messages, conversation=None):
    return [capture.text for capture, _ in captures_in([Message(*m) for m in messages], conversation or Conversation())]


def test_the_rules_still_fit_the_examples_that_they_were_tuned_on():
    """The held-out set is no gate: a failing test would invite tuning on it."""
    result = score("tuning")
    assert result.precision >= 0.85
    assert result.recall >= 0.5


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
    ]
    assert handoff_save(conversation, "s", project, "") is None
    captured(("assistant", "The delay is capped."), conversation=conversation)
    assert handoff_save(conversation, "s", project, "")["key"] == first["key"]
