"""Other models' cosines, on the default model's scale."""

import shutil

import numpy as np
import onnx
import pytest
from onnx import helper

from memhold.engine.models import calibration, samples
from memhold.engine.models.calibration import UNCHANGED, Averages, Scale
from tests.support.servers import MODEL_DIR, ThreadServer, wait_until


def test_the_recorded_averages_are_the_default_models(server):
    model = wait_until(server.runtime.services.search.embedder.ready_model)
    plain, team = model.embed_pairs(samples.PAIRS), model.embed_pairs(samples.TEAM_PAIRS)
    assert plain.text_averages() == pytest.approx(calibration.DEFAULT_TEXTS, abs=0.01)
    assert plain.word_averages() == pytest.approx(calibration.DEFAULT_WORDS, abs=0.01)
    assert plain.questions[0].scale == plain.questions[0].word_scale == UNCHANGED
    recorded = calibration.DEFAULT_TEAM_TEXTS, calibration.DEFAULT_TEAM_WORDS
    assert (team.text_averages().related, team.word_averages().related) == pytest.approx(recorded, abs=0.015)


def test_a_model_whose_cosines_lie_close_together_is_stretched():
    scale = Scale.between(Averages(0.9, 0.7), Averages(0.6, 0.0))
    assert scale(np.array([0.7, 0.8, 0.9, 1.0], np.float32)) == pytest.approx([0, 0.3, 0.6, 0.9], abs=1e-5)


def test_the_noise_of_a_model_that_tells_nothing_apart_is_not_made_a_match():
    scale = Scale.between(Averages(0.701, 0.7), calibration.DEFAULT_TEXTS)
    assert scale(np.array([0.72], np.float32))[0] < 0.2


def test_a_model_whose_tokens_all_stand_for_the_text_is_used_without_word_vectors(server, tmp_path):
    assert server.runtime.services.search.await_idle()
    folder = shutil.copytree(next(MODEL_DIR.glob("models--Xenova--all-MiniLM-L6-v2/snapshots/*")), tmp_path / "model")
    model = onnx.load(folder / "onnx/model_quantized.onnx")
    tokens = model.graph.output[0].name
    model.graph.node.extend(
        [
            helper.make_node("ReduceMean", [tokens], ["text"], axes=[1]),
            helper.make_node("Shape", [tokens], ["shape"]),
            helper.make_node("Expand", ["text", "shape"], ["all alike"]),
        ]
    )
    model.graph.output[0].name = "all alike"
    onnx.save(model, folder / "model.onnx")
    with ThreadServer(tmp_path, model=str(folder)) as running:
        assert running.runtime.services.search.await_idle()
        assert running.runtime.services.search.embedder.model.embed("the van is green").words == []
        agent = running.team().agent("bot")
        van, _ = agent.save("The van is green."), agent.save("Priya owns the notification service.")
        assert agent.search("vehicle colour")[0] == van
