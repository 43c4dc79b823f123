"""Long text is read in steps, with the same result as reading it at once."""

import base64
import random
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memhold import pacing
from memhold.text import scanning
from memhold.text.condense import condense
from memhold.text.secrets import redact
from tests.support.invented_secrets import MAKERS

PATTERNS = [re.compile(source) for source in (r"(?<![a-z])key=\w+", r"\bend$", r"^key", r"a+(?!b)", r"x(?=y)|yy")]
PIECES = ["key=", "end", "a", "b", "x", "y", " ", "a" * (scanning.OVERLAP + 9), "." * (scanning.WINDOW - 3)]


@given(st.lists(st.sampled_from(PIECES), min_size=10, max_size=40).map("".join))
def test_windows_find_what_one_search_finds(text):
    for pattern in PATTERNS:
        assert [m.span() for m in scanning.finditer(pattern, text)] == [m.span() for m in pattern.finditer(text)]
        assert scanning.sub(pattern, lambda match: "#", text) == pattern.sub("#", text)


def test_the_edge_of_a_window_is_not_the_end_of_the_text():
    text = "x" + "a" * (scanning.WINDOW + scanning.OVERLAP) + "!"
    assert scanning.search(re.compile("xa+$"), text) is None


@pytest.mark.parametrize("name", MAKERS)
def test_a_secret_across_the_edge_of_a_window_is_removed_whole(name):
    secret = MAKERS[name](random.Random(0))
    before, after = "\n" * (scanning.WINDOW - 5), "\n" * (2 * scanning.OVERLAP)
    assert redact(before + secret + after).text == before + redact(secret).text + after


SIZE = 200_000
BASE64 = base64.b64encode(random.Random(0).randbytes(SIZE * 3 // 4)).decode()
LARGE = {
    "base64": BASE64,
    "wrapped base64": re.sub("(.{76})", "\\1\n", BASE64),
    "one line of near misses": "0 errors " * (SIZE // 9),
    "JSON": "[" + '{"id":12345678},' * (SIZE // 16) + "1]",
    "table": "name,count\n" + "a rather long name of a thing,1\n" * (SIZE // 32),
    "diff": "diff --git a/x b/x\n@@ -1 +1,999999 @@\n" + "+one more line of the new file\n" * (SIZE // 32),
}


@pytest.mark.parametrize(
    ("work", "name"), [*((condense, name) for name in LARGE), (redact, "base64"), (redact, "wrapped base64")]
)
def test_long_work_keeps_offering_to_pause(work, name):
    offers = []
    token = pacing.pause.set(lambda: offers.append(1))
    try:
        work(LARGE[name])
    finally:
        pacing.pause.reset(token)
    assert len(offers) >= SIZE // scanning.WINDOW - 1
