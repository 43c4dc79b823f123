import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memhold.engine import analyzer
from memhold.engine.index import passages


@pytest.mark.parametrize(
    ("stored", "asked"),
    [
        ("Genève", "geneve"),
        ("Gene\u0300ve", "GENÈVE"),
        ("Straße", "strasse"),
        ("Łódź", "lodz"),
        ("серверов", "Сервер"),
        ("deployments", "deployment"),
        ("Ada’s", "ada"),
        ("getUserName", "user"),
        ("getUserName", "get_user_name"),
        ("HTTPServer", "http"),
        ("src/auth/token_store.py", "token_store"),
        (r"C:\src\token_store.py", "token_store.py"),
        ("OPS-412", "ops412"),
        ("ＯＰＳ", "ops"),
        ("明天更换数据库密码", "密码"),
        ("用Redis缓存", "redis"),
        ("서버가", "서버"),
        ("हिन्दी भाषा", "हिन्दी"),
    ],
)
def test_a_text_holds_the_terms_of_its_spellings(stored, asked):
    assert set(analyzer.whole_terms(asked)) <= set(analyzer.terms(stored))


@pytest.mark.parametrize(("one", "other"), [("1.2.3", "12.3"), ("C++", "C#"), ("C++", "C"), ("OPS-412", "OPS-4120")])
def test_different_names_have_different_terms(one, other):
    assert analyzer.whole_terms(one) != analyzer.whole_terms(other)


@given(st.text())
def test_terms_are_safe_for_any_back_end(text):
    for term in analyzer.terms(text):
        assert re.fullmatch(r"(?!_)[a-z0-9_\x80-\U0010ffff]{1,80}", term)


@given(st.lists(st.sampled_from(["word ", "End. ", "\n\n", "x" * 300, "密码", " " * 200, "a=b;"]), max_size=300))
def test_passages_cover_the_text_and_fit_the_model(parts):
    text = "".join(parts)
    spans = passages.split(text)
    assert spans[0][0] == 0
    assert spans[-1][1] == len(text)
    for (start, stop), (following, _) in zip(spans, spans[1:], strict=False):  # noqa: RUF007
        assert start < following
        assert not text[stop:following].strip()
    assert all(len("".join(text[start:stop].split())) <= 8 * passages.MAX_PIECES for start, stop in spans)


def test_passages_end_with_sentences():
    text = "The hedge needs trimming before the birds nest. " * 100
    assert all(text[start:stop].strip().endswith("nest.") for start, stop in passages.split(text))
