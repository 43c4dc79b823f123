from pathlib import Path

import click

from memhold.cli.session import Reply, Session, remote
from memhold.client import evaluation
from memhold.errors import Invalid


def _render(report: Reply) -> str:
    lines = [f"{report['questions']} questions, {report['limit']} results each"]
    labels = {
        "recall": "recall",
        "first": "right answer first",
        "mrr": "mean reciprocal rank",
        "answer_shown": "answer shown in a snippet",
        "strong": "match is strong",
        "false_strong": "strong, though no answer is stored",
        "match_right": "match is right",
    }
    lines += [f"  {label:36} {report[name]:.3f}" for name, label in labels.items() if report[name] is not None]
    lines.append(f"  {'characters of snippets in a reply':36} {report['snippet_chars']:,.0f}")
    if report["degraded"]:
        lines.append(f"{report['degraded']} answers were degraded. Run it again when `memhold status` says ok.")
    lines += [f"{miss['where']}: {miss['query']!r} {_fault(miss)}" for miss in report["misses"]]
    return "\n".join(lines)


def _fault(miss: Reply) -> str:
    if miss["missing"]:
        return "missed " + ", ".join(f"#{item}" if isinstance(item, int) else repr(item) for item in miss["missing"])
    if miss["answer_shown"] is False:
        return "found the memory, but did not show the answer"
    return "matched strongly" if miss["match"] == "strong" else "was found, but matched weakly"


@click.command("eval")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--limit", type=click.IntRange(1, 100), default=10, help="Results for each question. Default: 10.")
@click.option("-n", "--namespace", help="A name or a pattern. Default: all that you may read.")
@click.option("--min-recall", type=click.FloatRange(0, 1), help="Fail if recall is lower.")
@remote
def command(session: Session, file: Path, limit: int, namespace: str | None, min_recall: float | None) -> None:
    """Measure search on your own questions: is the answer found, is it shown, and is `match` right?

    FILE is JSON Lines or a JSON list of {"query": TEXT, "expect": [ID or TEXT, ...]}, or CSV or TSV with those two
    columns. A TEXT is met by a result whose title or snippet holds it. An empty `expect` means that none is stored.
    Beside ids, an "answer" gives the words that the snippet should show.
    """
    questions = evaluation.read(file)
    if min_recall is not None and not any(question.expect for question in questions):
        raise Invalid("--min-recall needs a question that expects an answer.")
    report = evaluation.run(session.client, questions, limit, namespace)
    session.show(report, _render(report))
    if min_recall is not None and report["recall"] < min_recall:
        click.echo(f"Recall is {report['recall']:.3f}, below {min_recall}.", err=True)
        raise SystemExit(1)
