"""What a reply says about its answer, and queries that name a period, ask for all, or come several at once."""

import pytest

from memhold.text.quoting import tokens

RECORD = """# 3. Sending mail

## Context

{context}Checkout is slow because the mailer sends inside the request.

## Decision

We will queue it with Dramatiq.
""".format(context="The shop has grown, and so has the number of things that an order sets off. " * 60)


def test_a_question_on_a_stored_subject_without_its_answer_is_weak(engineer):
    reply = engineer.call("memory_search", query="how much does the vendor of Unleash charge")
    assert (reply.data["match"], reply.data["unknown_words"]) == ("weak", ["vendor"])
    assert "Do not answer" in reply.data["hint"]
    assert reply.data["hint"] in reply.text
    assert "No memory holds: vendor." in reply.text
    assert reply.data["results"][0]["on_topic"]
    answered = engineer.ok("memory_search", query="which port does the staging database listen on")
    assert (answered["match"], "hint" in answered) == ("strong", False)


def test_naming_a_notes_subject_is_not_enough(engineer):
    found = engineer.ok("memory_search", query="what is the password of the staging database?")
    assert (found["match"], found["results"][0]["on_topic"]) == ("weak", True)


def test_a_lone_memory_is_not_strong_for_lack_of_rivals(ada):
    ada.save("Staging is deployed every Friday by the release script")
    assert ada.ok("memory_search", query="which port does staging listen on")["match"] != "strong"
    assert ada.ok("memory_search", query="when do we deploy staging")["match"] == "strong"


def test_another_ticket_is_no_answer_and_hidden_words_stay_unknown(ada, ben):
    ada.save("The outage in OPS-412 was caused by an expired certificate")
    ben.save("OPS-413 was caused by a full disk")
    found = ada.ok("memory_search", query="what caused the outage in OPS-413")
    assert (found["match"], found["unknown_words"]) == ("weak", ["OPS-413"])


def test_an_identifier_is_found_in_escaped_markdown(ada):
    wanted = ada.save("Staging runs on a db\\.t3\\.micro\\.")
    ada.save("The db is on t3 or micro hosts")
    found = ada.ok("memory_search", query="db.t3.micro")
    assert ([hit["id"] for hit in found["results"]], found["match"]) == ([wanted], "strong")


def test_a_search_shows_the_decision_within_any_budget(ada):
    ada.save(RECORD)
    ada.settle()
    for budget in (None, 300, 130):
        reply = ada.call("memory_search", query="what do we do about slow checkout", token_budget=budget)
        assert "We will queue it with Dramatiq." in reply.data["results"][0]["snippet"]
        assert tokens(reply.text) <= (budget or 1000)


@pytest.fixture(scope="module")
def summer(server):
    agent = server.team().agent("bot")
    agent.save("Upgraded the load balancer", occurred_at="2025-06-11T10:00:00Z")
    agent.save("Replaced the office router * twice", occurred_at="2025-07-08T10:00:00Z", tags="office")
    return agent


@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        ("what happened between June 10 2025 and June 12 2025", [1]),
        ("what happened before July 2025", [1]),
        ("what happened from 2025-06-10 to 2025-06-12", [1]),
        ("what happened after June 2025", [2]),
        ("what happened since June 2025", [2, 1]),
        ("what happened until June 2025", [1]),
        ("*", [2, 1]),
    ],
)
def test_a_period_or_a_star_lists_the_newest(summer, query, wanted):
    found = summer.ok("memory_search", query=query)
    assert ([hit["id"] for hit in found["results"]], found["match"]) == (wanted, "strong")


def test_a_star_lists_what_fits_the_filters(summer):
    assert summer.search("*", after="2025-06-11", before="2025-06-12") == [1]
    assert summer.search("*", tags="office") == summer.search("*", limit=1) == [2]
    assert summer.search("*", content_type="decision") == []


def test_words_are_found_behind_an_attached_article(ada):
    arabic, hebrew = ada.save("تم نقل الخادم إلى مبنى جديد"), ada.save("החיפוש עובד בשרת החדש")
    ada.save("القهوة في المطبخ")
    wanted = {"خادم": arabic, "للخادم": arabic, "المبنى": arabic, "שרת": hebrew, "השרת": hebrew, "חיפוש": hebrew}
    assert {query: ada.search(query) for query in wanted} == {query: [found] for query, found in wanted.items()}


def test_several_queries_share_one_reply(engineer, cli):
    asked = ["which port does staging use, and why", "pgbouncer", "why Postgres for billing", "giraffe"]
    reply = engineer.call("memory_search", query=asked[0], queries=asked[1:], limit=3)
    ids = [hit["id"] for hit in reply.data["results"]]
    assert (ids[:2], len(set(ids))) == ([engineer.ids[3], engineer.ids[0]], 3)
    outcomes = reply.data["queries"]
    assert [outcome["query"] for outcome in outcomes] == asked
    assert [outcome["ids"][0] for outcome in outcomes[:3]] == [ids[0], ids[0], ids[1]]
    assert (outcomes[1]["match"], outcomes[3]["unknown_words"]) == ("strong", ["giraffe"])
    assert '<query query="pgbouncer" match="strong"' in reply.text
    for spelling in ({"queries": asked}, {"query": asked}):
        assert engineer.ok("memory_search", limit=3, **spelling) == reply.data
    assert "at most 4" in engineer.refused("memory_search", query="a", queries=list("bcdef"))
    assert "no memory holds: giraffe" in cli.text(engineer, "search", "pgbouncer", "--also", "giraffe")
