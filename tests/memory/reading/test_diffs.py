from hypothesis import given
from hypothesis import strategies as st

from memhold.memory.reading import diffs

LINES = st.lists(st.sampled_from(["port 80", "port 81", "", "  two words", "東京で会議"]), max_size=12)


@given(st.text(), st.text())
def test_marking_words_keeps_both_texts_whole(old, new):
    assert ["".join(text for text, _ in runs) for runs in diffs.words(old, new)] == [old, new]


@given(LINES, LINES)
def test_every_line_is_shown_or_counted(old, new):
    texts = ["".join(f"{line}\n" for line in lines) for lines in (old, new)]
    found = diffs.blocks(*texts)
    assert sum(block.lines for block in found if block.kind != "added") == len(old)
    assert sum(block.lines for block in found if block.kind != "removed") == len(new)


def test_unchanged_lines_far_from_a_change_are_skipped():
    lines = [f"line {number}" for number in range(20)]
    found = diffs.blocks("\n".join(lines), "\n".join(lines).replace("line 10", "line ten"))
    assert [(block.kind, block.lines) for block in found] == [
        *(("skipped", 8), ("same", 2), ("removed", 1), ("added", 1), ("same", 2), ("skipped", 7))
    ]
    assert found[3].runs == [("line ", False), ("ten", True)]
