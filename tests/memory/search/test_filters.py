"""Filters: the same memories from a search and from the timeline, before the cut to `limit`."""

import operator

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memhold.engine.index.filtering import selected
from memhold.engine.index.readable import ReadableIndex
from memhold.memory.core.metadata_filter import condition_of
from memhold.storage.facets import touching
from memhold.storage.records import Selection
from memhold.storage.vault import listing

LONG = "x" * 3000
VALUES = [-2.5, -1, 0, 1, 1.5, 2**53 - 1, True, False, "", "1", "north", "North", "né", "😀", LONG + "a", LONG + "b"]
METADATA = [{"a": value, "b": [k % 3, "north"]} if k % 4 else {"a": value} for k, value in enumerate(VALUES)] + [{}] * 8


def both(agent, **filters):
    listed = sorted(agent.timeline(**filters))
    assert sorted(agent.search("deploy", **filters)) == listed
    return listed


@pytest.fixture(scope="module")
def varied(server):
    team = server.team()
    agents = [team.agent("bot"), team.agent("ci")]
    for k, metadata in enumerate(METADATA):
        agents[k % 5 == 1].save(
            f"fact {k}",
            namespace=("shared", "projects/a")[k % 2],
            content_type=("note", "decision", "handoff")[k % 3],
            occurred_at=f"202{k % 5}-01-01",
            tags=["even"] * (k % 2 == 0) + ["third"] * (k % 3 == 0),
            supersedes=[k - 1] * (k % 5 == 4),
            metadata=metadata,
            files=[["src/a.py"], ["src"], [], ["docs/b.md", "src2/c.py"]][k % 4],
            **({"expires_at": "1h"} if k % 7 == 0 else {}),
            **({"session": f"s{k % 2}"} if k % 3 else {}),
        )
    agents[0].ok("memory_forget", id=23)
    agents[0].ok("memory_pin", id=6)
    return team


_YEARS = st.none() | st.sampled_from([1577836800.0, 1640995200.0, 1700000000.0, 4e9])
_VALUE = st.sampled_from([*VALUES, 1.0, -0.0, 7])
_BOUND = st.sampled_from([value for value in VALUES if not isinstance(value, bool) and LONG not in str(value)])
_TEST = (
    _VALUE
    | st.dictionaries(st.sampled_from(["$eq", "$ne"]), _VALUE, min_size=1)
    | st.dictionaries(st.sampled_from(["$in", "$nin"]), st.lists(_VALUE, max_size=3), min_size=1)
    | st.dictionaries(st.sampled_from(["$gt", "$gte", "$lt", "$lte"]), _BOUND, min_size=1, max_size=1)
    | st.fixed_dictionaries({"$exists": st.booleans()})
)
_KEYS = st.dictionaries(st.sampled_from("abc"), _TEST, min_size=1, max_size=2)
_FILTER = _KEYS | st.fixed_dictionaries({"$or": st.lists(_KEYS, min_size=1, max_size=3)})


def ids_from_both_forms(server, team, selection):
    with server.runtime.services.search.reading(team.id) as (tx, index):
        found = sorted(
            index.memories.id[selected(tx, ReadableIndex.of(index, selection.namespaces), selection)].tolist()
        )
        assert found == sorted(memory.id for memory in listing.newest(tx, selection, 100))
    return found


def seldom(*values):
    return st.sampled_from([None] * 2 * len(values) + list(values))


@settings(max_examples=120)
@given(
    st.builds(
        Selection,
        namespaces=st.sampled_from([("shared",), ("shared", "projects/a"), ("shared", "projects/a"), ("none",)]),
        now=st.sampled_from([1e9, 4e9]),
        content_types=st.sampled_from([(), (), ("note",), ("decision", "research")]),
        tags=st.sampled_from([(), (), (), ("EVEN",), ("even", "third")]),
        any_tags=st.sampled_from([(), (), ("Third", "even"), ("unknown", "third")]),
        facets=seldom(touching("src/a.py"), condition_of({"a": {"$ne": 1}}), condition_of({"b": "north"})),
        author=seldom("bot", "ci", "shared"),
        session=seldom("s0", "s1", "s2"),
        pinned=seldom(True, False),
        after=_YEARS,
        before=_YEARS,
        as_of=_YEARS,
        include_superseded=st.booleans(),
    )
)
def test_the_index_filters_as_a_listing_does(server, varied, selection):
    ids_from_both_forms(server, varied, selection)


def fits(metadata, wanted):
    def kind(value):
        return float if type(value) is int else type(value)

    def passes(values, name, given):
        if name in ("$ne", "$nin"):
            return not passes(values, {"$ne": "$eq", "$nin": "$in"}[name], given)
        if name == "$in":
            return any(passes(values, "$eq", item) for item in given)
        if name == "$exists":
            return bool(values) == given
        compare = getattr(operator, {"$gte": "ge", "$lte": "le"}.get(name, name[1:]))
        return any(kind(value) is kind(given) and compare(value, given) for value in values)

    if "$or" in wanted:
        return any(fits(metadata, part) for part in wanted["$or"])
    return all(
        passes(held if isinstance(held := metadata.get(key, []), list) else [held], name, given)
        for key, test in wanted.items()
        for name, given in (test if isinstance(test, dict) else {"$eq": test}).items()
    )


@settings(max_examples=150)
@given(_FILTER)
def test_a_metadata_filter_means_what_it_says(server, varied, wanted):
    selection = Selection(
        namespaces=("shared", "projects/a"), now=0, include_superseded=True, facets=condition_of(wanted)
    )
    expected = [k for k, metadata in enumerate(METADATA, 1) if k != 23 and fits(metadata, wanted)]
    assert ids_from_both_forms(server, varied, selection) == expected


def test_metadata_applies_before_the_cut_and_follows_every_change(ada):
    for k in range(12):
        ada.save(f"deploy checklist step {k}", metadata={"region": "south", "rank": k})
    north = ada.save("Before we ship or deploy, ring Jo", metadata={"region": "north", "rank": 3})
    assert ada.search("deploy checklist", limit=1, metadata='{"region": "north"}') == [north]
    assert both(ada, metadata={"rank": {"$gt": 2, "$lte": 3}}) == [4, north]
    ada.ok("memory_update", id=north, metadata={"region": "east", "rank": True})
    assert both(ada, metadata={"region": "north"}) == []
    ada.ok("memory_update", id=north, metadata={"region": "east", "rank": 1})
    assert both(ada, metadata={"region": "east", "rank": 1}) == [north]
    ada.ok("memory_update", id=north, restore_revision=1)
    assert both(ada, metadata={"region": "north"}) == [north]


@pytest.mark.parametrize(
    ("wanted", "cause"),
    [
        ({"a": {"$like": "x"}}, "unknown operator '$like'"),
        ({"$not": {"a": 1}}, "where a key"),
        ({"$or": {"a": 1}}, "list of objects"),
        ({"a": {"$in": 3}}, "list after $in"),
        ({"a": {"$gt": 1, "$lt": "x"}}, "numbers, or else texts"),
        ({"a": {"$gt": None}}, "not a text"),
        ({"a": {"b": 1}}, "unknown operator 'b'"),
        ({"a": "\0"}, "not a text"),
        ({"a": 10**400}, "not a text"),
        ({"a": {"$in": list(range(1001))}}, "limit is 1,000"),
        ({f"k{n}": 1 for n in range(51)}, "limit is 50"),
        ("region=north", "JSON object"),
    ],
)
def test_a_bad_metadata_filter_is_refused(engineer, wanted, cause):
    assert cause in engineer.refused("memory_search", query="deploy", metadata=wanted)


def test_a_file_finds_the_notes_on_it_and_on_its_folders(ada):
    file, folder, _ = (ada.save(f"deploy {path}", files=[path]) for path in ("src/api/Auth.py", "src", "src/api2/x.py"))
    docs = ada.save("deploy docs", files=["docs/a.md"])
    ada.save("deploy anything")
    assert both(ada, files="./src/api/auth.py") == both(ada, files=["src\\api\\"]) == [file, folder]
    assert both(ada, files=["src/web.py", "docs"]) == [folder, docs]
    assert len(both(ada, files=".")) == 4


def test_author_session_namespaces_and_any_tags(ada, ben, cli):
    api = ada.save("deploy the api", namespace="projects/api", tags="a", session="one", metadata={"rank": 1})
    web = ben.save("deploy the web", namespace="projects/web", tags="b", session="one", files="web")
    shared = ada.save("deploy all", namespace="shared", tags="a,b")
    assert (both(ada, author="ben-code"), both(ada, session="one")) == ([web], [api, web])
    assert (both(ada, any_tags="b,c"), both(ada, tags="a,b")) == ([web, shared], [shared])
    for several in (
        {"namespaces": ["shared", "*/api"]},
        {"namespace": ["shared", "*/api"]},
        {"namespace": "shared,*/api"},
    ):
        assert both(ada, **several) == [api, shared]
    assert "users/ben" in ada.refused("memory_search", query="deploy", namespaces=["shared", "users/ben"])

    def printed(*words):
        return sorted(entry["id"] for entry in cli.json(ada, *words)["results"])

    assert printed("search", "deploy", "-n", "shared", "-n", "projects/web", "--any-tags", "b") == [web, shared]
    assert printed("search", "deploy", "--session", "one", "--author", "ada-code", "--metadata", '{"rank": 1}') == [api]
    assert printed("timeline", "--metadata", '{"rank": {"$ne": 1}}', "--file", "web/app.ts") == [web]
    saved = cli.json(ada, "save", "deploy more", "--metadata", "zip=01234", "--file", "ops/up.sh")["id"]
    assert both(ada, metadata={"zip": "01234"}, files="ops") == [saved]
    assert "KEY=TEXT" in cli.fails(ada, "timeline", "--metadata", "rank")


def test_others_metadata_moves_no_result(ada, ben):
    ada.save("deploy here", metadata={"team": "a"})
    asked = [
        {"metadata": {"team": {"$ne": "b"}}},
        {"metadata": {"team": "b"}},
        {"files": "src"},
        {"author": "ben-code"},
    ]
    before = [ada.ok("memory_search", query="deploy", **filters) for filters in asked]
    ben.save("deploy there", metadata={"team": "b"}, files="src")
    assert [ada.ok("memory_search", query="deploy", **filters) for filters in asked] == before
