"""Other models' cosines, on the default model's scale."""

import numpy as np
import pytest

from memhold.engine.models import calibration
from memhold.engine.models.calibration import UNCHANGED, Averages, Scale
from tests.support.servers import wait_until


def test_the_recorded_averages_are_the_default_models(server):
    model = wait_until(server.runtime.services.search.embedder.ready_model)
    sides = [model.embed_many(texts) for texts in zip(*calibration.PAIRS, strict=True)]
    texts = calibration.text_averages(*([sample.vector for sample in side] for side in sides))
    words = calibration.word_averages(*([sample.word_vectors for sample in side] for side in sides))
    assert texts == pytest.approx(calibration.DEFAULT_TEXTS, abs=0.01)
    assert words == pytest.approx(calibration.DEFAULT_WORDS, abs=0.01)
    assert sides[0][0].scale == sides[0][0].word_scale == UNCHANGED


def test_a_model_whose_cosines_lie_close_together_is_stretched():
    scale = Scale.between(Averages(0.9, 0.7), Averages(0.6, 0.0))
    assert scale(np.array([0.7, 0.8, 0.9, 1.0], np.float32)) == pytest.approx([0, 0.3, 0.6, 0.9], abs=1e-5)


def test_the_noise_of_a_model_that_tells_nothing_apart_is_not_made_a_match():
    scale = Scale.between(Averages(0.701, 0.7), calibration.DEFAULT_TEXTS)
    assert scale(np.array([0.72], np.float32))[0] < 0.2
