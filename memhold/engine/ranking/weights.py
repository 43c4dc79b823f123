"""What each signal is worth. See docs/search.md, and `python -m benchmarks.ablation` for what each adds."""

from collections.abc import Mapping

Weights = Mapping[str, float]

# A signal runs from about 0 to 1. A plain good match collects about this many points, and is reported as 1.
FULL_SCORE = 20.0

WEIGHTS: Weights = {
    "words": 13.0,
    "meaning": 9.0,
    "keywords": 1.5,
    "heading": 1.5,
    "subject": 2.3,
    "date": 5.0,
    "when": 1.9,
    "length": 0.5,
    "context": 7.0,
    "reply": 6.0,
    "session": 2.5,
    # Added to the above in step with the share of code among the best candidates. A question about code seldom uses
    # the code's own words, and a long function is no likelier to be the answer than a short one.
    "code:words": -5.0,
    "code:meaning": 4.5,
    "code:keywords": -1.0,
    "code:length": -1.2,
    # Added when the query names a subject. The name then fills much of its vector, and all on that subject seems near.
    "subject:meaning": -4.5,
    # No sum of the other signals outweighs an exact title, or an identifier that is the whole query.
    "title": 40.0,
    "identifier": 25.0,
    "verbatim": 2.0,
    # Two answers to one question differ by a point or two, and the caller's own project should win.
    "favoured": 2.5,
    # This only settles near ties.
    "standing": 0.2,
}
# Keywords take over this many points when the model is absent, or does not know the query's script.
KEYWORDS_ALONE = 12.0
