from typing import Any

import click

from memhold.cli.memories import filter_options, listed, origin_options
from memhold.cli.session import Reply, Session, remote, text_argument


def _hit(hit: Reply) -> str:
    lines = [listed([hit], keep_lines=True)]
    if "repeats" in hit:
        lines.append(f"repeated by {', '.join(f'#{number}' for number in hit['repeats'])}")
    if "signals" in hit:
        shares = " + ".join(f"{name} {share:.2f}" for name, share in hit["signals"].items())
        lines.append(f"{hit['match']}, score {hit['score']:.2f} = {shares}")
    return "\n    ".join(lines)


def _outcome(outcome: Reply) -> str:
    line = " ".join([f"{outcome['query']!r}: {outcome['match']}", *(f"#{number}" for number in outcome["ids"])])
    return line + (f"; no memory holds: {', '.join(outcome['unknown_words'])}" if "unknown_words" in outcome else "")


def _render(found: Reply) -> str:
    notes = [f"Searched for {right!r} instead of {typed!r}." for typed, right in found.get("corrected", {}).items()]
    for name in ("period", "range"):
        if name in found:
            bounds = ", ".join(f"{key.replace('_', ' ')} {value}" for key, value in found[name].items())
            notes.append(f"{name.capitalize()}: {bounds}.")
    if "degraded" in found:
        notes.append(f"Degraded: {found['degraded']}")
    if found["match"] == "weak":
        notes.append("Only weak matches: the answer is probably not stored.")
    if "unknown_words" in found and "queries" not in found:
        notes.append(f"No memory holds: {', '.join(found['unknown_words'])}.")
    notes += map(_outcome, found.get("queries", ()))
    parts = ["\n".join(notes), *map(_hit, found["results"])]
    parts += [f"No match. {found['hint']}"] if found["match"] == "none" else []
    parts += [f"{found['omitted']} more did not fit the token budget."] if "omitted" in found else []
    return "\n\n".join(filter(None, parts))


@click.command("search")
@click.argument("query", nargs=-1, required=True)
@click.option("--also", "queries", multiple=True, metavar="QUERY", help="Another query; may be repeated.")
@filter_options
@origin_options
@click.option("--entity", metavar="NAME", help="Only memories that name this person, service, file or ticket.")
@click.option("--favour", metavar="NAMESPACE", help="Its memories win close calls. Default: this checkout's project.")
@click.option("--limit", type=int, help="Default: 10, and at most 100.")
@click.option("--token-budget", type=int, help="Keep the reply within about this many tokens.")
@click.option("--explain", is_flag=True, help="Show what each score is made of.")
@remote
def command(session: Session, query: tuple[str, ...], session_label: str | None, **arguments: Any) -> None:
    """Find memories by meaning and keywords. QUERY is plain text, * for all, or - for standard input."""
    if not arguments["favour"] and (project := session.project()):
        arguments["favour"] = project.namespace
    session.tool("memory_search", _render, query=text_argument(" ".join(query)), session=session_label, **arguments)
