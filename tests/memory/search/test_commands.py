"""`memhold search`, `rebuild` and `eval`."""

import json

import pytest


def test_search_prints_hits_and_explains_them(cli, engineer):
    text = cli.text(engineer, "search", "staging", "pgbuoncer", "--explain", "--limit", 1)
    assert "Searched for 'pgbouncer' instead of 'pgbuoncer'." in text
    assert "port 6432" in text
    assert "strong, score" in text
    assert cli.json(engineer, "search", "-", stdin="pgbouncer")["results"][0]["id"] == engineer.ids[3]
    assert "No match. Searched 0 memories" in cli.text(engineer, "search", "port", "--tags", "none")


def test_rebuild(cli, ada):
    ada.save("the van is green")
    assert "indexed again in users/ada: 1." in cli.text(ada, "rebuild")


def _lines(first):
    questions = [
        {"query": "why Postgres, for billing?", "expect": [first]},
        {"query": "staging port", "expect": "PORT 6432"},
        {"query": "staging port", "expect": [999]},
        {"query": "crème brûlée", "expect": []},
    ]
    return [json.dumps(question, ensure_ascii=False) for question in questions]


def _table(first, between):
    rows = [("Question", "Expected"), ('"why Postgres, for billing?"', f"#{first}"), ("staging port", "PORT 6432")]
    return [between.join(row) for row in [*rows, ("staging port", "999"), ("crème brûlée",), ("", "")]]


@pytest.mark.parametrize(
    "spell",
    [
        lambda first: "\n".join(_lines(first)).encode(),
        lambda first: f"[{','.join(_lines(first))}]".encode("utf-8-sig"),
        lambda first: "\r\n".join(_table(first, ",")).encode("utf-8-sig"),
        lambda first: "\r\n".join(_table(first, ";")).encode("cp1252"),
        lambda first: "\r\n".join(_table(first, "\t")).encode("utf-16"),
    ],
)
def test_eval_reads_files_as_people_save_them(cli, engineer, tmp_path, spell):
    (path := tmp_path / "questions").write_bytes(spell(engineer.ids[0]))
    report = cli.json(engineer, "eval", path)
    assert (report["questions"], report["recall"], report["first"], report["false_strong"]) == (4, 0.6667, 0.6667, 0)
    assert [miss["missing"] for miss in report["misses"]] == [[999]]


def test_eval_says_whether_the_answer_was_shown_and_match_was_right(cli, engineer, tmp_path):
    port = engineer.ids[3]
    rows = ["query,expect,answer", f"staging port,{port},Port: 6432!", f"staging port,{port},643", "crème brûlée,,"]
    (path := tmp_path / "q.csv").write_text("\n".join([*rows, "pgbouncer,,"]), encoding="utf-8")
    report = cli.json(engineer, "eval", path)
    assert [report[name] for name in ("recall", "answer_shown", "match_right")] == [1, 0.5, 0.75]
    text = cli.text(engineer, "eval", path)
    assert "line 3: 'staging port' found the memory, but did not show the answer" in text
    assert "line 5: 'pgbouncer' matched strongly" in text


def test_eval_can_gate_a_build(cli, engineer, tmp_path):
    (path := tmp_path / "q.jsonl").write_text("\n".join(_lines(engineer.ids[0])), encoding="utf-8")
    assert "q.jsonl, line 3: 'staging port' missed #999" in cli.text(engineer, "eval", path, "--min-recall", 0.6)
    assert "below 0.9" in cli.fails(engineer, "eval", path, "--min-recall", 0.9)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "holds no question"),
        ('{"query": "a", "expect": 1}\n{"query": ', "line 2 is not JSON"),
        ('{"query": "a"}', "line 1: `expect` is missing"),
        ("query,expect\nwhy, oh why,3", "Line 2 has more cells"),
        ("a,b\nc,d", "line 2: `query` is missing"),
    ],
)
def test_eval_names_what_is_wrong_with_a_file(cli, engineer, tmp_path, text, cause):
    (path := tmp_path / "q").write_text(text)
    assert cause in cli.fails(engineer, "eval", path)
