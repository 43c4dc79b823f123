"""Queries that take another path in a large vault give the same answers on it."""

from memhold.engine.index.readable import ReadableIndex
from memhold.engine.ranking import aliases
from memhold.storage.records import Selection
from memhold.storage.vault import listing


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
            assert index.memory_id[rows].tolist() == named
