import pytest

from memhold.memory.conflicts import neighbours
from tests.support.upkeep import NEW, OLD


@pytest.mark.parametrize("candidates", [1500, 3, 1])
def test_the_most_alike_comes_first_however_few_words_are_rare(server, team, ada, ben, candidates):
    for text in ("staging is slow", "the DB is large", "the port is busy", "staging DB backups run daily"):
        ada.save(text)
    ada.save("Lunch is late.", supersedes=[ada.save("staging DB port is 1")])
    old = ada.save(OLD)
    hidden = ben.save(NEW)
    found = neighbours.most_alike(server.runtime.services, team.id, ["users/ada"], NEW, 10, candidates)
    assert found[0] == old and hidden not in found and set(found) <= set(ada.timeline())


def test_a_text_with_no_word_in_common_has_no_neighbours(server, team, ada):
    ada.save(OLD)
    for text in ("banana bread", "the", "?!"):
        assert neighbours.most_alike(server.runtime.services, team.id, ["users/ada"], text, 10) == []
