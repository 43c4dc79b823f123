import asyncio
import itertools
import json

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from langgraph.store.base import GetOp, ListNamespacesOp, MatchCondition, PutOp, SearchOp
from langgraph.store.memory import InMemoryStore

from memhold import AsyncClient, Client
from memhold.integrations.langgraph import MemholdStore

labels = st.sampled_from(["a", "A", "a/b", "é *"])
namespaces = st.lists(labels, min_size=1, max_size=3).map(tuple) | st.sampled_from([("a",), ("a", "A")])
prefixes = st.lists(labels, max_size=1).map(tuple) | namespaces
keys = st.sampled_from(["k", "K", "", "null"])
leaves = st.sampled_from([None, True, 0, 1, 1.5, 2**70, "", "red", "Red", "null", 'a\0\n"b'])
things = leaves | st.lists(leaves, max_size=2) | st.dictionaries(st.just("inner"), leaves)
values = st.fixed_dictionaries(
    {"n": st.integers(0, 3)}, optional={"x": things, "y": leaves, "long": st.just("é" + " " * 8100)}
)
comparisons = st.dictionaries(
    st.sampled_from(["$eq", "$ne", "$gt", "$gte", "$lt", "$lte"]), st.integers(0, 3), min_size=1
)
filters = st.fixed_dictionaries({}, optional={"n": comparisons}) | st.dictionaries(
    st.sampled_from("xy"), things, max_size=1
)
paths = st.lists(labels | st.just("*"), min_size=1, max_size=2).map(tuple)
conditions = st.lists(st.builds(MatchCondition, st.sampled_from(["prefix", "suffix"]), paths), max_size=2).map(tuple)
puts = st.builds(PutOp, namespaces, keys, values | values | st.none(), st.sampled_from([None, False, ["x"]]), st.none())
reads = st.one_of(
    st.builds(GetOp, namespaces, keys),
    st.builds(SearchOp, prefixes, filters, st.just(1000), st.just(0), st.sampled_from([None, "red"])),
    st.builds(ListNamespacesOp, conditions, st.none() | st.integers(1, 2), st.integers(1, 5), st.integers(0, 1)),
)
_users = itertools.count()


@pytest.fixture(scope="module")
def bot(server):
    with Client(server.url, server.team().agent("graph").token) as client:
        yield client


@pytest.fixture
def store(bot):
    return MemholdStore(bot.for_user(str(next(_users))))


def comparable(op, result):
    """The order of a search without a query is each store's own, and so are the times."""
    if isinstance(op, ListNamespacesOp) or result is None:
        return result
    items = result if isinstance(result, list) else [result]
    return sorted((item.namespace, item.key, json.dumps(item.value)) for item in items)


@settings(max_examples=10, phases=[Phase.generate])  # shrinking would take minutes of calls
@given(
    st.lists(puts, min_size=4, max_size=8),
    st.lists(st.lists(puts | reads, min_size=2, max_size=4), min_size=3, max_size=6),
)
def test_it_answers_as_langgraphs_own_store_does(bot, first, batches):
    ours, held = MemholdStore(bot.for_user(str(next(_users)))), {}
    for number, batch in enumerate([first, *batches, [SearchOp((), limit=1000), ListNamespacesOp()]]):
        # The model is filled afresh, since it goes on listing a namespace that was emptied, or only read.
        model = InMemoryStore()
        model.batch(list(held.values()))
        gets_last = sorted(batch, key=lambda op: isinstance(op, GetOp))
        expected = model.batch(gets_last)
        found = asyncio.run(ours.abatch(gets_last)) if number % 2 else ours.batch(gets_last)
        assert list(map(comparable, gets_last, found)) == list(map(comparable, gets_last, expected))
        held = {
            (one.namespace, one.key): PutOp(one.namespace, one.key, one.value) for one in model.search((), limit=1000)
        }


def test_a_query_ranks_by_meaning_and_pages_cover_everything(store):
    texts = {"food": "I love pizza", "pet": "My dog is called Rex", "work": "I am a plumber"}
    for key, text in texts.items():
        store.put(("users", "ada"), key, {"text": text, "kind": "fact"})
    store.put(("users", "ada"), "hidden", {"text": "what to eat for dinner"}, index=False)
    found = store.search(("users",), query="what to eat for dinner")
    assert (found[0].key, found[0].score > 0) == ("food", True)
    assert [item.score for item in found if item.key == "hidden"] == [None]
    pages = [store.search(("users",), filter={"kind": "fact"}, limit=2, offset=offset) for offset in (0, 2)]
    assert [[item.key for item in page] for page in pages] == [["work", "pet"], ["food"]]


def test_a_value_with_many_fields_is_still_filtered(store):
    store.put(("wide",), "k", {f"field {n}": "v" for n in range(200)})
    assert store.search(("wide",), filter={"field 150": "v"}) and not store.search(("wide",), filter={"field 1": "w"})


def test_a_secret_is_taken_out_with_a_warning(store):
    token = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
    with pytest.warns(UserWarning):
        store.put(("notes",), "k", {"text": f"use {token}\nthen push", "n": 1})
    value = store.get(("notes",), "k").value
    assert token not in value["text"] and value["n"] == 1


def test_an_item_ends_with_its_ttl_and_an_async_client_serves(own_server):
    store = MemholdStore(AsyncClient(own_server.url, own_server.team().agent("graph").token), namespace="shared")
    asyncio.run(store.aput(("a",), "renewed", {}, ttl=1))
    store.put(("a",), "renewed", {})
    store.put(("a",), "brief", {}, ttl=1)
    own_server.clock.advance(120)
    assert [item.key for item in store.search(("a",))] == ["renewed"]
