"""The model's absence and change, the queue, the cached index, and rebuilding."""

import json
import shutil
import weakref

import numpy as np
import pytest
from fastembed import TextEmbedding

from memhold.auth.principals import for_operator
from memhold.engine.index import indexing
from memhold.engine.index.readable import ReadableIndex
from memhold.engine.models.model import Model
from memhold.engine.models.model_files import DEFAULT_MODEL
from memhold.engine.search_engine import SearchEngine
from memhold.errors import Unavailable
from memhold.memory.core.writer import writing
from memhold.storage.accounts import tenants
from memhold.storage.vault import memories, search
from tests.support.servers import MODEL_DIR, ThreadServer, wait_until

DOWNLOAD = "models--Xenova--all-MiniLM-L6-v2"


def principal_of(team):
    with team.server.runtime.services.store.accounts.read() as tx:
        return for_operator(tenants.get(tx, team.id))


def copy_model(server, folder):
    """The default model as a folder, which counts as another model."""
    assert server.runtime.services.search.embedder.ready_model() or server.runtime.services.search.await_idle()
    source = next(MODEL_DIR.glob(f"{DOWNLOAD}/snapshots/*"))
    shutil.copytree(source, folder.with_suffix(".draft")).rename(folder)


def test_a_search_right_after_a_save_finds_it_by_meaning(ada):
    van = ada.save("the van is green")
    found = ada.ok("memory_search", query="vehicle colour")
    assert [hit["id"] for hit in found["results"]] == [van]
    assert "degraded" not in found


def test_without_the_model_keywords_go_on_and_vectors_catch_up(server, tmp_path):
    with ThreadServer(tmp_path, model=str(tmp_path / "model")) as outage:
        agent = outage.team().agent("bot")
        van = agent.save("the van is green")
        wait_until(lambda: "did not load" in agent.ok("memory_status")["next_step"])
        reply = agent.call("memory_search", query="green vans")
        assert ([hit["id"] for hit in reply.data["results"]], reply.data["match"]) == ([van], "strong")
        assert "MEMHOLD_MODEL" in reply.data["degraded"]
        assert "Degraded: Keywords only" in reply.text
        assert agent.ok("memory_status")["pending_embeddings"] == 1

        copy_model(server, tmp_path / "model")
        agent.settle()
        assert agent.search("vehicle colour") == [van]
        assert agent.ok("memory_status")["verdict"] == "ok"


def test_pooled_tokens_give_fastembeds_own_vectors(server):
    model = wait_until(server.runtime.services.search.embedder.ready_model)
    reference = TextEmbedding(DEFAULT_MODEL, str(MODEL_DIR), threads=1)
    for text in ("the van is green", "", "Réunion [SEP] 密码 getUser()"):
        assert np.allclose(model.embed(text).vector, next(iter(reference.embed(text))), atol=1e-5)
    assert model.embed("the van is green").words == ["van", "green"]
    assert len(model.embed("word " * 400).words) < 256


def damage(path):
    """Overwrites part of the weights and keeps the size, so that the file still loads."""
    whole = path.read_bytes()
    path.write_bytes(whole[:15_000_000] + bytes(range(256)) * 400 + whole[15_102_400:])
    return whole


def test_a_damaged_download_is_never_used_and_search_recovers_without_a_restart(server, tmp_path, monkeypatch):
    assert server.runtime.services.search.await_idle()
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    cache = shutil.copytree(MODEL_DIR / DOWNLOAD, tmp_path / "models" / DOWNLOAD, symlinks=True)
    weights = next(cache.glob("snapshots/*/onnx/*.onnx")).resolve()
    whole = damage(weights)
    with ThreadServer(tmp_path, model_dir=tmp_path / "models") as damaged:
        agent = damaged.team().agent("bot")
        van = agent.save("the van is green")
        wait_until(lambda: "damaged" in agent.ok("memory_status")["next_step"])
        found = agent.ok("memory_search", query="green")
        assert ([hit["id"] for hit in found["results"]], "damaged" in found["degraded"]) == ([van], True)
        assert not weights.exists()

        (draft := tmp_path / "download").write_bytes(whole)
        draft.rename(weights)
        agent.settle()
        assert agent.search("vehicle colour") == [van]


def test_a_damaged_model_folder_is_named_and_left_alone(server, tmp_path):
    copy_model(server, tmp_path / "model")
    weights = tmp_path / "model/onnx/model_quantized.onnx"
    weights.write_bytes(weights.read_bytes()[:1000])
    with pytest.raises(Unavailable, match="MEMHOLD_MODEL is damaged"):
        Model(str(tmp_path / "model"), tmp_path / "cache")
    assert weights.stat().st_size == 1000


def test_a_model_that_loads_but_gives_nonsense_is_refused(server, tmp_path):
    copy_model(server, tmp_path / "model")
    path = tmp_path / "model/tokenizer.json"
    tokenizer = json.loads(path.read_text())
    tokenizer["model"]["max_input_chars_per_word"] = 0
    path.write_text(json.dumps(tokenizer))
    with pytest.raises(Unavailable, match="meaningless"):
        Model(str(tmp_path / "model"), tmp_path / "cache")


def test_vectors_of_another_model_are_stated_and_replaced(server, team, ada, ben):
    ids = [ada.save(f"van {k} is green") for k in range(170)]
    ben.save("a green bicycle")
    ada.settle()
    ben.settle()
    services = server.runtime.services
    assert services.search.await_idle()
    with services.store.vault(team.id).write() as tx:
        own = tx.column("SELECT id FROM passages WHERE memory_id <= ?", ids[-1])
        search.set_vectors(tx, "1:a-model-of-another-size", [(number, bytes(16), b"") for number in own])
    services.search.drop(team.id)

    assert "degraded" not in ben.ok("memory_search", query="green")
    found = ada.ok("memory_search", query="van 7")
    assert found["results"][0]["id"] == ids[7]
    assert "await vectors from the current model" in found["degraded"]
    wait_until(lambda: "degraded" not in ada.ok("memory_search", query="vehicle colour"))
    assert ada.search("vehicle colour")


def test_a_restart_embeds_nothing_again_and_ranks_alike(own_server, notes):
    team = own_server.team()
    agent = team.agent("bot")
    for memory in notes.memories[:10]:
        agent.save(**memory, session="s")
        agent.search("database")
    agent.ok("memory_update", id=2, content="The database is frozen")
    agent.ok("memory_forget", id=4)
    agent.ok("memory_forget", id=5, erase=True)
    before = agent.ok("memory_search", query="is the database frozen on Friday", explain=True)
    own_server.stop()
    own_server.start()
    assert agent.ok("memory_status")["pending_embeddings"] == 0
    wait_until(lambda: not own_server.runtime.services.search.fault)
    assert agent.ok("memory_search", query="is the database frozen on Friday", explain=True) == before


@pytest.mark.sqlite
def test_erasing_leaves_no_term_or_vector_in_the_files(own_server):
    team = own_server.team()
    agent = team.agent("bot")
    agent.save("something that stays")
    gone = agent.save("Ines works at fjordlyqx")
    assert agent.search("fjordlyqx") == [gone]
    with own_server.runtime.services.store.vault(team.id).read() as tx:
        vector = tx.value("SELECT vector FROM passages WHERE memory_id = ?", gone)
    agent.ok("memory_forget", id=gone, erase=True)
    own_server.stop()
    stored = b"".join(path.read_bytes() for path in (own_server.data / "vaults").iterdir())
    assert b"stays" in stored
    assert b"jordlyqx" not in stored
    assert vector not in stored


def test_new_tags_are_searched_without_embedding_again(server, team, ada):
    van = ada.save("the van is green")
    ada.settle()
    ada.ok("memory_update", id=van, tags=["fleetcar"])
    assert ada.ok("memory_status")["pending_embeddings"] == 0
    assert ada.search("fleetcar") == [van]


def test_rebuild_repairs_the_index_where_the_caller_has_admin(server, team, ada, ben):
    own, shared = ada.save("the van is green"), ada.save("the van is shared", namespace="shared")
    ben.save("the van is ben's")
    with server.runtime.services.store.vault(team.id).write() as tx:
        tx.execute("DELETE FROM passages WHERE memory_id = ?", own)
    server.runtime.services.search.drop(team.id)
    assert ada.search("van") == [shared]
    done = ada.ok("memory_rebuild")
    assert (done["rebuilt"], done["namespaces"]) == (1, ["users/ada"])
    assert set(ada.search("van")) == {own, shared}
    assert "admin" in ada.refused("memory_rebuild", namespace="shared")
    assert "admin" in team.agent("reader", read_only=True).refused("memory_rebuild")


def test_the_cache_is_bounded_across_tenants(server):
    services = server.runtime.services
    engine = SearchEngine(services.store, services.clock, DEFAULT_MODEL, MODEL_DIR, cache_bytes=30_000)
    teams = [server.team() for _ in range(5)]
    for team in teams:
        team.agent("bot").save("the van is green")
    for team in teams * 2:
        with engine.reading(team.id) as (_, index):
            assert index.size == 1
    assert 0 < engine.cached_bytes <= 30_000 < 5 * index.heap_bytes


def test_an_index_grows_with_its_vault_and_not_with_searches_or_edits(own_server):
    engine, agent = own_server.runtime.services.search, own_server.team().agent("bot")
    van, log = agent.save("the van is green"), agent.save("nothing yet")
    for lap in range(30):
        agent.search(" ".join(f"w{lap}x{n}" for n in range(20)))
        agent.ok("memory_update", id=log, content="\n\n".join([f"lap{lap}", *["The gate was shut. " * 9] * 20]))
    assert agent.search("lap29") == [log]
    assert agent.search("green van")[0] == van
    assert engine.cached_bytes < 300_000


def test_a_dropped_index_is_freed_at_once(own_server):
    engine, team = own_server.runtime.services.search, own_server.team()
    agent = team.agent("bot")
    assert [agent.save("the van is green")] == agent.search("van")
    with engine.reading(team.id) as (_, index):
        ReadableIndex.of(index, ["agents/bot"])
        index = weakref.ref(index)
    engine.drop(team.id)
    assert index() is None


def test_a_planted_fact_is_found_among_thousands(server, team, ada, notes):
    """The filler reuses the notes' vectors, since embedding it would take a minute."""
    services, principal = server.runtime.services, principal_of(team)
    model = wait_until(services.search.embedder.ready_model)
    packed = [model.embed(memory["content"]).packed() for memory in notes.memories]
    with writing(services, principal) as writer:
        for k in range(3000):
            filler = writer.draft(namespace="shared", content=f"{notes.memories[k % 60]['content']} ({k})")
            search.replace(writer.tx, memories.insert(writer.tx, filler).id, indexing.passages_of(filler))
        rows = writer.tx.rows("SELECT id, memory_id FROM passages")
        search.set_vectors(writer.tx, model.label, [(number, *packed[(owner - 1) % 60]) for number, owner in rows])
    planted = {
        "who looks after the office dog": ada.save("Mina walks our puppy Biscuit at lunchtime"),
        "how do I get into the server room": ada.save("The door code for the machine room is kept by reception"),
        "ZX-9041": ada.save("Part ZX-9041 is on order"),
    }
    for query, wanted in planted.items():
        assert wanted in ada.search(query)[:5], query
