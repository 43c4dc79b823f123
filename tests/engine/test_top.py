import numpy as np
import pytest

from memhold.engine.ranking import top


@pytest.mark.parametrize("share_allowed", [1, 0.3, 0.001, 0])
@pytest.mark.parametrize("shape", ["random", "ties", "best where the sample looks"])
def test_a_sample_never_changes_which_are_best(shape, share_allowed):
    random = np.random.default_rng(0)
    scores = random.integers(0, 5 if shape == "ties" else 10**6, 50_000).astype(np.float32)
    if shape == "best where the sample looks":
        scores[::61] += 10**6
    allowed = random.random(len(scores)) < share_allowed
    in_order = sorted(np.flatnonzero(allowed).tolist(), key=lambda place: (scores[place], place))
    for count in (1, 10, 500):
        assert top.best_allowed(scores, allowed, count).tolist() == sorted(in_order[-count:])
