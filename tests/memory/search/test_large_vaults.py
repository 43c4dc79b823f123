"""Queries that take another path in a large vault give the same answers on it."""

from memhold.engine.index.readable import ReadableIndex
from memhold.engine.index.recent_filters import RecentFilters
from memhold.engine.ranking import aliases
from memhold.storage.facets import Holds, encoded
from memhold.storage.records import Selection
from memhold.storage.vault import facets, listing


def test_a_common_tag_lists_the_same_memories(server, team, ada):
    for number, tags in enumerate((["ops"], ["Ops", "db"], ["db"], ["ops", "db"])):
        ada.save(f"Note {number}", tags=tags)
    with server.runtime.services.store.vault(team.id).read() as tx:
        for tags, wanted in ((("ops",), [4, 2, 1]), (("ops", "db"), [4, 2])):
            selection = Selection(namespaces=("users/ada",), now=0, tags=tags)
            for common in (100, 0):
                assert [memory.id for memory in listing.newest(tx, selection, 10, common_tag=common)] == wanted


def test_a_common_name_is_found_only_with_its_words_side_by_side(server, team, ada, ben):
    named = [ada.save(text) for text in ("Zoë O'Quill signs the release.", "Ask zoe o'quill.")]
    ada.save("O'Quill met Zoë.")
    ben.save("Zoë O'Quill knows a secret.")
    with server.runtime.services.search.reading(team.id) as (tx, index):
        for few in (100, 0):
            rows = aliases.rows_naming(tx, ReadableIndex.of(index, ["users/ada"]), "Zoë O'Quill", one_by_one=few)
            assert index.memory_ids(rows).tolist() == named


def test_a_remembered_filter_follows_changes(server, team, ada):
    remembered, rows = RecentFilters(worth_keeping=1), facets.rows_of(Holds("region", (encoded("north"),)))

    def passing():
        with server.runtime.services.search.reading(team.id) as (tx, index):
            return sorted(remembered.memory_ids(tx, index.position.memory, *rows).tolist())

    first, second = (ada.save(f"Depot {region}", metadata={"region": region}) for region in ("north", "south"))
    assert passing() == passing() == [first]
    assert remembered.nbytes
    ada.ok("memory_update", id=first, metadata={"region": "east"})
    ada.ok("memory_update", id=second, metadata={"region": ["north", "south"]})
    third = ada.save("Depot three", metadata={"region": "north"})
    assert passing() == [second, third]
