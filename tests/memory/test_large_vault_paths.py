"""Queries that take another path in a large vault give the same answers on it."""

from memhold.engine.ranking import aliases
from memhold.storage.vault import listing


def test_a_common_tag_lists_the_same_memories(ada, monkeypatch):
    for number, tags in enumerate((["ops"], ["Ops", "db"], ["db"], ["ops", "db"])):
        ada.save(f"Note {number}", tags=tags)
    for common in (listing._COMMON_TAG, 0):
        monkeypatch.setattr(listing, "_COMMON_TAG", common)
        assert (ada.timeline(tags=["ops"]), ada.timeline(tags=["ops", "db"])) == ([4, 2, 1], [4, 2])


def test_a_common_name_is_found_only_with_its_words_side_by_side(ada, ben, monkeypatch):
    named = [ada.save(text) for text in ("Zoë O'Quill signs the release.", "Ask zoe o'quill.")]
    ada.save("O'Quill met Zoë.")
    ben.save("Zoë O'Quill knows a secret.")
    for few in (aliases._CHECKED_ONE_BY_ONE, 0):
        monkeypatch.setattr(aliases, "_CHECKED_ONE_BY_ONE", few)
        assert sorted(ada.search("Zoë", entity="Zoë O'Quill")) == named
