import re

import pytest
from markdown_it import MarkdownIt

from memhold.client.http import Refused


def story(agent, kind, **arguments):
    return agent.api("GET", f"/stories/{kind}", arguments)


def cited(text):
    """The ids under each heading."""
    sections = (part.partition("\n") for part in text.split("\n## ")[1:])
    return {heading: [int(n) for n in re.findall(r"`#(\d+)`", body)] for heading, _, body in sections}


def test_a_standup_is_my_recent_work_through_any_of_my_agents(team, ada, ben):
    ada.save("Old work", namespace="shared", occurred_at="10d")
    done = ada.save("Moved the webhooks to a queue", namespace="shared")
    decided = team.agent("ada-chat", "ada").save("Retry five times", content_type="decision", namespace="shared")
    ahead = ada.save("Add the dead-letter queue", content_type="handoff")
    bens = ben.save("Fixed the login page", namespace="shared")
    ada.ok("team_board", action="claim", task="dead letters")
    draft = story(ada, "standup")
    assert cited(draft["text"]) == {"Done": [done], "Decided": [decided], "Next": [ahead], "In progress": []}
    assert "dead letters" in draft["text"] and f"private memories (#{ahead})" in draft["warnings"][0]
    assert cited(story(ada, "standup", everyone=True)["text"])["Done"] == [done, bens]
    assert story(ada, "standup", author="ben-code")["ids"] == [bens]


def test_a_pull_request_holds_one_sessions_current_facts(ada):
    def save(content, **arguments):
        return ada.save(content, session="retries", namespace="shared", **arguments)

    ada.save("Other work", namespace="shared")
    change = save("Deliveries go through a queue", title="Retry webhooks")
    why = save("Wait 60 s", content_type="decision", supersedes=[save("Wait 5 s", content_type="decision")])
    trap = save("Sleeping in the handler blocks it", content_type="antipattern")
    draft = story(ada, "pr", session="retries")
    assert draft["text"].startswith("# Retry webhooks\n") and draft["warnings"] == []
    assert cited(draft["text"]) == {"What changed": [change], "Why": [why], "What did not work": [trap]}
    assert "2 older memories" in story(ada, "pr", session="retries", limit=1)["warnings"][0]


def test_a_decision_record_follows_links_and_corrections(ada):
    old = ada.save("Use polling", content_type="decision")
    new = ada.save("Use a queue.\n\nIt survives restarts.", content_type="decision", supersedes=[old])
    evidence, effect = ada.save("Polling lost 3% of events"), ada.save("We now run a broker")
    rejected = ada.save("Cron drifts", content_type="antipattern")
    for source, target, relation in ((evidence, new, "supports"), (new, effect, "causes"), (new, rejected, "related")):
        ada.ok("memory_link", source_id=source, target_id=target, relation=relation)
    text = story(ada, "decision")["text"]
    assert "Status: Accepted" in text and "> It survives restarts." in text
    expected = {"Context": [evidence], "Alternatives": [rejected], "Consequences": [effect], "Replaces": [old]}
    assert cited(text) == expected | {"Decision": []}
    earlier = story(ada, "decision", id=old)["text"]
    assert "Status: Superseded" in earlier and cited(earlier)["Replaced by"] == [new]


def test_the_newest_decision_is_recorded_as_it_is_by_its_id(ada):
    decision = ada.save("Use a queue." + "\n" * 6000 + "But not for payments.", content_type="decision")
    assert story(ada, "decision") == story(ada, "decision", id=decision)


def test_stored_text_does_not_become_markdown(ada):
    text = "# Big\n<img src=x> ![a](b) **c** _d_ `e` &amp; snake_case\n1. item\n---\n- item\n    code"
    ada.save(text, content_type="decision")
    for kind in ("standup", "decision"):
        html = MarkdownIt().render(story(ada, kind)["text"])
        assert set(re.findall(r"<(\w+)", html)) <= {"h1", "h2", "p", "ul", "li", "code", "blockquote"}
        assert html.count("<h1>") == 1 and html.count("<li>") <= 1
        assert "![a](b) **c** _d_ `e` &amp;amp; snake_case" in html


@pytest.mark.parametrize(
    ("kind", "arguments", "cause"),
    [
        ("standup", {}, "Nothing to report"),
        ("standup", {"id": 1}, "decision record only"),
        ("pr", {}, "give `session`"),
        ("pr", {"session": "none"}, "No memories match"),
        ("decision", {}, "No decision"),
        ("poem", {}, "`kind`"),
    ],
)
def test_an_empty_or_unclear_story_is_an_error(ada, kind, arguments, cause):
    with pytest.raises(Refused, match=cause):
        story(ada, kind, **arguments)
