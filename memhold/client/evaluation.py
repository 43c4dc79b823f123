"""Measures search on a team's own questions."""

import csv
import io
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import mean
from typing import Any

from memhold.client.http import Client
from memhold.client.importing.decoding import encoding_of
from memhold.client.retrying import tool_within_limit
from memhold.errors import Invalid

_QUERY_NAMES = ("query", "question")
_EXPECT_NAMES = ("expect", "expected", "relevant", "ids", "id", "answer")
_FIGURES = ("recall", "first", "mrr", "answer_shown", "snippet_chars", "strong", "false_strong", "match_right")
_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]|[^\W_\u0e00-\u0eff\u3040-\u9fff]+")
_IDS = re.compile(r"#?\d{1,16}(?:[\s,;]+#?\d{1,16})*")


@dataclass(frozen=True)
class Question:
    """`expect` holds ids, and texts that a right result contains. It is empty if no answer is stored.

    `answer` is a text that a right result's snippet should show.
    """

    where: str
    query: str
    expect: tuple[int | str, ...]
    answer: str | None = None


def read(path: Path) -> list[Question]:
    try:
        raw = path.read_bytes()
        text = raw.decode(encoding_of(raw))
    except (OSError, UnicodeError) as error:
        raise Invalid(
            f"Cannot read {path} as text: {getattr(error, 'strerror', None) or 'save it as UTF-8'}."
        ) from None
    text = text.removeprefix("\ufeff")
    records = _json_records(text) if text.lstrip()[:1] in ("[", "{") else _table_records(text)
    questions = [_question(f"{path.name}, {where}", record) for where, record in records]
    if not questions:
        raise Invalid(f"{path} holds no question. See `memhold eval --help` for its form.")
    return questions


def _json_records(text: str) -> Iterator[tuple[str, object]]:
    decoder, position, line = json.JSONDecoder(), 0, 1
    while start := re.compile(r"\S").search(text, position):
        line += text.count("\n", position, start.start())
        try:
            value, position = decoder.raw_decode(text, start.start())
        except (json.JSONDecodeError, RecursionError) as error:
            raise Invalid(f"The question at line {line} is not JSON: {error}.") from None
        if isinstance(value, list):
            yield from ((f"item {number}", item) for number, item in enumerate(value, 1))
        else:
            yield f"line {line}", value
        line += text.count("\n", start.start(), position)


def _table_records(text: str) -> Iterator[tuple[str, object]]:
    header = text.lstrip().partition("\n")[0]
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=max("\t,;", key=header.count))
    try:
        rows = [(reader.line_num, row) for row in reader if any(map(str.strip, row))]
    except csv.Error as error:
        raise Invalid(f"Line {reader.line_num} cannot be read as a table's row: {error}.") from None
    for line, row in rows[1:]:
        names = rows[0][1]
        if any(map(str.strip, row[len(names) :])):
            raise Invalid(f"Line {line} has more cells than the header. Put quotes round a cell that holds a comma.")
        yield f"line {line}", dict.fromkeys(names, "") | dict(zip(names, row, strict=False))


def _question(where: str, record: object) -> Question:
    fields = {str(name).strip().lower(): value for name, value in record.items()} if isinstance(record, dict) else {}
    query = next((fields[name] for name in _QUERY_NAMES if name in fields), None)
    if not isinstance(query, str) or not query.strip():
        raise Invalid(f"{where}: `query` is missing. Each question needs the fields, or columns, `query` and `expect`.")
    given = next((fields[name] for name in _EXPECT_NAMES if name in fields), None)
    if given is None:
        raise Invalid(f"{where}: `expect` is missing. Give ids or texts, or leave it empty if no answer is stored.")
    expect: list[int | str] = []
    for item in given if isinstance(given, list) else [given]:
        if isinstance(item, bool) or not isinstance(item, int | str):
            raise Invalid(f"{where}: `expect` takes ids and texts.")
        if _IDS.fullmatch(text := str(item).strip()):
            expect += map(int, re.findall(r"\d+", text))
        elif text:
            expect.append(text)
    answer = fields.get("answer") if given is not fields.get("answer") else None
    if isinstance(answer, bool) or not isinstance(answer, str | int | float | None):
        raise Invalid(f"{where}: `answer` takes one text.")
    text = "" if answer is None else str(answer).strip()
    return Question(where, query.strip(), tuple(dict.fromkeys(expect or filter(None, [text]))), text or None)


def run(client: Client, questions: Sequence[Question], limit: int, namespace: str | None) -> dict[str, Any]:
    """It only searches, so it counts as no use of any memory."""
    figures: dict[str, list[float]] = {name: [] for name in _FIGURES}
    misses, degraded = [], 0
    for question in questions:
        found = tool_within_limit(client, "memory_search", query=question.query, limit=limit, namespace=namespace)
        hits = found["results"]
        degraded += "degraded" in found
        ranks = {item: _rank(item, hits) for item in question.expect}
        missing = [item for item, rank in ranks.items() if rank is None]
        best = min(filter(None, ranks.values()), default=None)
        shown = _shown(question, [hits[rank - 1] for rank in ranks.values() if rank])
        strong = found["match"] == "strong"
        match_right = strong == (best is not None)
        figures["strong" if ranks else "false_strong"].append(strong)
        figures["match_right"].append(match_right)
        figures["snippet_chars"].append(sum(len(hit["snippet"]) for hit in hits))
        if ranks:
            figures["recall"].append(1 - len(missing) / len(ranks))
            figures["first"].append(best == 1)
            figures["mrr"].append(1 / best if best else 0)
        if shown is not None:
            figures["answer_shown"].append(shown)
        if missing or shown is False or not match_right:
            miss = {"where": question.where, "query": question.query, "missing": missing}
            misses.append(miss | {"found": [hit["id"] for hit in hits], "answer_shown": shown, "match": found["match"]})
    means = {name: round(float(mean(values)), 4) if values else None for name, values in figures.items()}
    return {"questions": len(questions), "limit": limit, **means, "degraded": degraded, "misses": misses}


def _shown(question: Question, right: Sequence[dict[str, Any]]) -> bool | None:
    """Whether a right result shows the answer, whatever its case and punctuation. None if only ids are known."""
    if question.answer:
        return any(_words(question.answer) in _words(f"{hit['title']} {hit['snippet']}") for hit in right)
    texts = [item for item in question.expect if isinstance(item, str)]
    return all(_rank(text, right) for text in texts) if texts else None


def _words(text: str) -> str:
    """With a space at each end, so that 10 is not found in 100. Scripts without spaces match by character."""
    return f" {' '.join(word[0] for word in _WORD.finditer(text.casefold())) or text.strip()} "


def _rank(item: int | str, hits: Sequence[dict[str, Any]]) -> int | None:
    for rank, hit in enumerate(hits, 1):
        if isinstance(item, int):
            if item == hit["id"] or item in hit.get("repeats", ()):
                return rank
        elif _plain(item) in _plain(f"{hit['title']} {hit['snippet']}"):
            return rank
    return None


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())
