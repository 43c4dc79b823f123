"""The optional cross-encoder."""

import shutil

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from tokenizers import Tokenizer

from memhold.engine.models.reranker import Reranker
from tests.support.servers import MODEL_DIR, ThreadServer, wait_until


@pytest.fixture
def write_reranker(server):
    """A cross-encoder whose logit is the sum of some words' values, so that a test knows what it prefers."""
    assert server.runtime.services.search.await_idle()
    source = next(MODEL_DIR.glob("models--Xenova--all-MiniLM-L6-v2/snapshots/*"))

    def write(folder, **values):
        shutil.copytree(source, folder, ignore=shutil.ignore_patterns("onnx"))
        tokenizer = Tokenizer.from_file(str(source / "tokenizer.json"))
        table = np.zeros((tokenizer.get_vocab_size(), 1), np.float32)
        for word, value in values.items():
            table[tokenizer.token_to_id(word)] = value
        graph = helper.make_graph(
            [
                helper.make_node("Gather", ["table", "input_ids"], ["values"]),
                helper.make_node("ReduceSum", ["values"], ["logits"], axes=[1], keepdims=0),
            ],
            "reranker",
            [helper.make_tensor_value_info("input_ids", TensorProto.INT64, ["texts", "tokens"])],
            [helper.make_tensor_value_info("logits", TensorProto.FLOAT, ["texts", 1])],
            [numpy_helper.from_array(table, "table")],
        )
        onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 11)], ir_version=7), folder / "draft")
        (folder / "draft").rename(folder / "model.onnx")
        return str(folder)

    return write


def test_it_reorders_hits_from_beyond_the_page_and_leaves_match_and_exact_titles_alone(ada, write_reranker, tmp_path):
    notes = [
        "The ferry leaves the harbour at noon.",
        "The ferry leaves the harbour at dawn in winter, says the purser.",
    ]
    query = "ferry leaves harbour when"
    with ThreadServer(tmp_path, reranker=write_reranker(tmp_path / "r", seven=1, winter=16, ferry=-4)) as reranking:
        agent = reranking.team().agent("bot")
        plain_ids, ids = ([who.save(note) for note in notes] for who in (ada, agent))
        [plain], [reranked] = (
            who.ok("memory_search", query=query, limit=1, explain=True)["results"] for who in (ada, agent)
        )
        assert (plain["id"], reranked["id"]) == (plain_ids[0], ids[1])
        assert "reranker" in reranked["signals"] and "reranker" not in plain["signals"]
        unranked = ada.ok("memory_search", query=query, explain=True)["results"][1]
        assert reranked["confidence"] == unranked["confidence"]
        titled = agent.save("Sailings are listed at the pier.", title="Ferry harbour")
        assert agent.search("Ferry harbour")[0] == titled


def test_without_it_search_goes_on_and_says_so(tmp_path):
    with ThreadServer(tmp_path, reranker=str(tmp_path / "missing")) as running:
        agent = running.team().agent("bot")
        van = agent.save("the van is green")
        agent.settle()
        found = agent.ok("memory_search", query="vehicle colour")
        assert [hit["id"] for hit in found["results"]] == [van]
        assert found["degraded"].startswith("Not reranked: the reranker did not load: MEMHOLD_RERANKER")


def test_a_meaningless_one_is_refused_and_a_late_one_is_loaded(write_reranker, tmp_path):
    useless = Reranker(write_reranker(tmp_path / "useless"), tmp_path)
    wait_until(lambda: useless.ready() or "meaningless" in useless.fault)
    assert not useless.ready()
    late = Reranker(str(tmp_path / "late"), tmp_path, retry_seconds=0.05)
    assert not late.ready()
    write_reranker(tmp_path / "late", seven=1)
    wait_until(late.ready)
