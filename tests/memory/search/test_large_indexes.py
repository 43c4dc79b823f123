"""A large index lies in files and reads its vectors on demand. Here every index is treated as a large one."""

import errno
import gc
import os
import weakref
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from random import Random

import numpy as np
import pytest

from memhold.engine.index.columns import Columns
from memhold.engine.index.readable import ReadableIndex
from memhold.engine.index.scratch import Placement
from memhold.engine.index.vault_index import VaultIndex
from memhold.engine.models.model_files import DEFAULT_MODEL
from memhold.engine.search_engine import SearchEngine
from memhold.memory.editing.forget import forget
from memhold.memory.search.find import search
from memhold.schemas.editing import ForgetRequest
from memhold.schemas.search import SearchRequest
from memhold.server.issuer import issuer_of
from tests.support.servers import MODEL_DIR


@pytest.fixture
def engine_with(server, tmp_path):
    """Another engine on the server's store."""
    services, engines = server.runtime.services, []

    def build(folder=tmp_path, *, large=True, **options):
        if large:
            options["placement"] = Placement(folder, mapped_from=0, vectors_up_to=0, copied_from=1, common_from=2)
        engines.append(SearchEngine(services.store, services.clock, DEFAULT_MODEL, MODEL_DIR, **options))
        engines[-1].start()
        assert engines[-1].await_idle()
        return engines[-1]

    yield build
    for engine in engines:
        engine.stop()


def principal_of(server, agent):
    return server.runtime.authenticator.authenticate(agent.token, issuer_of(server.runtime.settings))


def ask(server, engine, agent, query):
    services = replace(server.runtime.services, search=engine)
    return search(services, principal_of(server, agent), SearchRequest(query=query, explain=True))


def erase(server, engine, agent, memory_id):
    services = replace(server.runtime.services, search=engine)
    return forget(services, principal_of(server, agent), ForgetRequest(id=memory_id, erase=True))


def files_in(folder):
    """The contents of the files there that this process has open."""
    found = []
    for entry in list(os.scandir("/proc/self/fd")):
        if os.path.realpath(entry).startswith(f"{folder}/"):
            found.append(os.pread(int(entry.name), 1 << 20, 0))
    return found


def test_it_answers_as_a_small_one_does_through_any_changes(server, team, ada, notes, engine_with):
    large, fresh, random, ids = engine_with(), engine_with(large=False), Random(0), []

    def text():
        return "\n\n".join(note["content"] for note in random.sample(notes.memories, random.choice([1, 1, 5])))

    for _ in range(6):
        ids += [ada.save(text(), session=random.choice(["a", "b", None])) for _ in range(5)]
        ada.ok("memory_update", id=random.choice(ids), content=text())
        ada.ok("memory_update", id=random.choice(ids), session=random.choice("abc"))
        ada.ok("memory_forget", id=ids.pop(random.randrange(len(ids))), erase=random.random() < 0.5)
        ada.settle()
        fresh.drop(team.id)
        for query in [*random.sample(notes.questions, 4), "what is it", "*"]:
            assert ask(server, large, ada, query) == ask(server, fresh, ada, query)
            assert large.await_idle()
    with large.reading(team.id) as (_, index):
        assert index.mapped_bytes
        rows, _ = index.common.among(["use"])["use"]
        assert rows[0] < index.common.rows <= rows[-1]


def test_hidden_memories_move_none_of_its_results(server, notes, engine_with):
    large, replies = engine_with(), []
    for hidden in (notes.memories[:12], notes.memories[30:42]):
        team = server.team()
        ada, ben = team.agent("ada-code", "ada"), team.agent("ben-code", "ben")
        for own, other in zip(notes.memories[:12], hidden, strict=True):
            ada.save(**own, occurred_at="2026-01-05")
            ben.save(**other)
        ada.settle()
        ben.settle()
        ask(server, large, ada, "first")
        assert large.await_idle()
        replies.append([ask(server, large, ada, query) for query in notes.questions[:6] + notes.questions[30:33]])
    assert replies[0] == replies[1]
    assert replies[0][0].results


def test_other_tenants_release_it_and_do_not_make_it_start_over(server, team, ada, notes, engine_with):
    for note in notes.memories[:10]:
        ada.save(**note)
    ada.settle()
    engine = engine_with(cache_bytes=200_000)
    before = ask(server, engine, ada, notes.questions[3])
    with engine.reading(team.id) as (_, first):
        assert first.derived
    for _ in range(4):
        other = server.team().agent("bot")
        other.save("the van is green")
        other.settle()
        ask(server, engine, other, " ".join(f"word{n}" for n in range(40)))
    assert engine.cached_bytes <= 200_000
    with engine.reading(team.id) as (_, index):
        assert index is first
        assert not index.derived
    assert ask(server, engine, ada, notes.questions[3]) == before


def test_it_stays_in_memory_where_no_file_can_be_made(server, team, ada, tmp_path, engine_with, caplog):
    van = ada.save("the van is green")
    ada.settle()
    engine = engine_with(tmp_path / "missing")
    assert [hit.id for hit in ask(server, engine, ada, "which colour is the vehicle?").results] == [van]
    assert "stays in memory" in caplog.text


def test_its_files_have_no_name_and_an_erasure_clears_them_before_its_reply(server, team, ada, tmp_path, engine_with):
    ada.save("the van is green")
    secret = ada.save("the safe is behind the painting")
    ada.settle()
    engine = engine_with()
    with engine.reading(team.id) as (_, index):
        vectors, zeros = index.vectors, np.zeros(index.vectors.dimensions)
    assert vectors.differing_signs(zeros).all()
    erase(server, engine, ada, secret)
    assert (vectors.differing_signs(zeros) > 0).tolist() == [True, False]
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(not os.path.isdir("/proc/self/fd"), reason="reads files that have no name")
def test_its_files_tell_neither_the_words_nor_the_date_of_an_erased_memory(server, team, ada, tmp_path, engine_with):
    ada.save("the van is green")
    secret = ada.save("green " * 9 + "paint", occurred_at="2026-01-05T06:07:08Z")
    engine = engine_with()
    with engine.reading(team.id) as (tx, index):
        rows, counts = index.postings(tx, ["green"])["green"]
        traces = {"words": rows.tobytes() + counts.tobytes(), "date": index.memories.occurred_at[1].tobytes()}
        traces["lengths"] = index.length.tobytes()
    assert engine.await_idle()
    assert index.common.among(["green"])
    for number in range(64):  # the arrays move to larger files
        ada.save(f"note {number}")
    erase(server, engine, ada, secret)
    assert [name for name, trace in traces.items() if any(trace in file for file in files_in(tmp_path))] == []


def test_an_erasure_clears_an_index_that_is_still_being_read(server, team, ada, engine_with, monkeypatch):
    secret = ada.save("the safe is behind the painting")
    ada.settle()
    engine, apply_changes, erasing = engine_with(), VaultIndex._apply_changes, []

    def erase_meanwhile(*arguments):
        monkeypatch.undo()
        erasing.append(pool.submit(erase, server, engine, ada, secret))
        wait(erasing, 0.3)
        apply_changes(*arguments)

    monkeypatch.setattr(VaultIndex, "_apply_changes", erase_meanwhile)
    with ThreadPoolExecutor(1) as pool, engine.reading(team.id) as (_, index):
        vectors = index.vectors
    assert erasing[0].result().status == "erased"
    assert not vectors.differing_signs(np.zeros(vectors.dimensions)).any()


def test_files_that_an_erasure_cannot_clear_are_given_up(server, team, ada, engine_with, monkeypatch):
    def fail(_):
        raise OSError(errno.EIO, "Input/output error")

    secret = ada.save("the safe is behind the painting")
    ada.settle()
    engine = engine_with()
    ask(server, engine, ada, "safe")
    monkeypatch.setattr(Columns, "flush", fail)
    assert erase(server, engine, ada, secret).warnings == []
    assert engine.cached_bytes == 0


def test_one_that_is_dropped_during_a_search_is_freed_when_that_ends(team, ada, engine_with):
    ada.save("the van is green")
    engine = engine_with()
    gc.disable()
    try:
        with engine.reading(team.id) as (_, index):
            engine.drop(team.id)
            ReadableIndex.of(index, [])
        index = weakref.ref(index)
        assert index() is None
    finally:
        gc.enable()
