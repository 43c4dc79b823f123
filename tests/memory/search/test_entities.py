import pytest

from memhold.client.http import Refused
from memhold.engine.ranking.mentions import spotted


def test_names_are_spotted_by_their_shape():
    text = "Then Tomas Reyl and @mina fixed OPS-412 in billing-api (src/pay.py). The Build uses UTF-8 and Node.js."
    wanted = {
        "Tomas Reyl": "name",
        "mina": "person",
        "OPS-412": "ticket",
        "billing-api": "service",
        "src/pay.py": "file",
    }
    assert spotted(text) == wanted


def test_any_name_is_a_filter(ada):
    wanted = ada.save("Tomas Reyl owns the pager")
    ada.save("Tomas Berg and Anna Reyl own the pager")
    chinese = ada.save("王小明负责 the pager")
    assert ada.search("who owns the pager", entity="tomas reyl") == [wanted]
    assert ada.search("pager", entity="王小明") == [chinese]
    assert ada.search("pager", entity="!!") == []


def test_aliases_widen_filters_and_queries_for_those_who_read_the_card(ada, ben):
    old_name = ada.save("Moneybags retries three times", namespace="shared")
    ada.save("The mailer retries twice", namespace="shared")
    card = ada.api("PUT", "/entities", {"name": "billing-api", "kind": "Service", "aliases": "Moneybags, the biller"})
    assert ada.search("how many retries", entity="billing-api")[0] == old_name
    assert set(ada.search("billing-api")) == {card["id"], old_name}
    assert ada.search("how often does billing-api retry")[0] == old_name
    assert ben.search("retries", entity="billing-api") == []
    assert ben.api("GET", "/entities/page", {"name": "Moneybags"})["aliases"] == []
    assert ben.api("GET", "/entities")["entities"] == []
    ada.ok("memory_forget", id=card["id"])
    assert ada.search("retries", entity="billing-api") == []


def test_an_agent_can_write_a_card_with_a_plain_save(ada):
    ada.save("Also known as: pg, postgresql", title="Postgres", key="entity:postgres")
    tuned = ada.save("pg has 200 connections")
    assert tuned in ada.search("connections", entity="Postgres")


def test_a_page_holds_what_is_current(ada, cli):
    old = ada.save("billing-api runs on two machines", occurred_at="2024-01-01")
    new = ada.save("billing-api runs on four machines, see OPS-7", supersedes=[old])
    decision = ada.save("Moneybags stays on Postgres", content_type="decision", occurred_at="2023-01-01")
    cli.text(ada, "entity", "set", "billing-api", "--alias", "Biller")
    card = cli.json(ada, "entity", "set", "billing-api", "--alias", "Moneybags", "--about", "Sends invoices")["id"]
    page = cli.json(ada, "entity", "show", "moneybags")
    assert [entry["id"] for entry in page["results"]] == [card, decision, new]
    assert (page["name"], page["kind"], page["total"], page["related"]) == ("billing-api", "service", 3, ["OPS-7"])
    assert "also known as Moneybags" in cli.text(ada, "entity", "show", "billing-api")
    listed = cli.json(ada, "entity", "list")["entities"]
    assert [(entity["name"], entity["memories"]) for entity in listed] == [("billing-api", 3), ("OPS-7", 1)]
    assert "billing-api" not in cli.text(ada, "entity", "list", "--kind", "ticket")


@pytest.mark.parametrize("card", [{"name": "--"}, {"name": "x", "aliases": ["a,b"]}, {"name": "x", "kind": "a\nb"}])
def test_a_bad_card_is_refused(ada, card):
    with pytest.raises(Refused, match=f"`{list(card)[-1]}"):
        ada.api("PUT", "/entities", card)
