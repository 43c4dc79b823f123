import codecs
import sys
from pathlib import Path
from typing import Any

import click

from memhold.cli.import_report import describe, nothing_found
from memhold.cli.layout import counted, table
from memhold.cli.session import Session, confirm, yes_option
from memhold.cli.transfer import progress_bar, transferring
from memhold.client.importing import columns
from memhold.client.importing.files import Options
from memhold.client.importing.reading import FORMATS, Reading
from memhold.client.importing.sending import Importer
from memhold.client.importing.sources import Sources
from memhold.client.retrying import Retrying
from memhold.errors import Invalid, MemholdError
from memhold.schemas.content_types import TRAITS
from memhold.schemas.importing import MOST_ITEMS, ImportEraseReply, ImportList
from memhold.text.quoting import printable


def _columns(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    given = {}
    for value in values:
        field, _, name = value.partition("=") if "=" in value else ("content", "", value)
        field = {"type": "content_type", "date": "occurred_at", "text": "content"}.get(field, field)
        if field not in columns.NAMES:
            raise click.BadParameter(f"{field!r} is not a field. The fields are {', '.join(columns.NAMES)}.")
        given[field] = name
    return given


def _encoding(context: click.Context, parameter: click.Parameter, value: str | None) -> str | None:
    try:
        "".encode(value or "utf-8")
    except (LookupError, ValueError):
        raise click.BadParameter(f"{value!r} is not an encoding. Try cp1252, cp1251, shift_jis or utf-16.") from None
    return value and codecs.lookup(value).name


@click.command("import")
@click.argument("path", required=False)
@click.option("-n", "--namespace", help="Where to put everything. Default: your private namespace.")
@click.option("--type", "content_type", type=click.Choice(list(TRAITS)), help="For items that name none.")
@click.option("--tag", "tags", multiple=True, metavar="TAG", help="Added to every item; may be repeated.")
@click.option("--dry-run", is_flag=True, help="Show what would happen, and store nothing.")
@click.option("--format", type=click.Choice(list(FORMATS)), metavar="NAME", help="Default: told by the content.")
@click.option(
    "--column",
    "columns",
    multiple=True,
    callback=_columns,
    metavar="[FIELD=]NAME",
    help="The CSV column or JSON key that holds the text, or another field; may be repeated.",
)
@click.option("--date-order", type=click.Choice(["dmy", "mdy"]), help="How to read 01/02/2026.")
@click.option("--encoding", callback=_encoding, metavar="NAME", help="Such as cp1251. Default: told by the content.")
@click.option("--split", type=click.Choice(["line", "paragraph", "file"]), help="What makes one memory in plain text.")
@click.option(
    "--batch-size", type=click.IntRange(1, MOST_ITEMS), default=MOST_ITEMS, metavar="N", help="Fewer suit a slow link."
)
@click.option("--list", "listing", is_flag=True, help="List your imports.")
@click.option("--erase", metavar="ID", help="After `memhold undo --batch ID`: erase what it forgot, to free quota.")
@yes_option
@transferring
def command(
    session: Session,
    path: str | None,
    namespace: str | None,
    dry_run: bool,
    batch_size: int,
    listing: bool,
    erase: str | None,
    yes: bool,
    **options: Any,
) -> None:
    """Import a file, a folder, a zip, or - for standard input.

    Reads memhold, mnemon, mind-mem, memd, context-mem, mem0, mcp-memory-service and the reference MCP memory server;
    claude.ai, ChatGPT and Claude Code conversations; Slack; Jira, Linear and GitHub issues; Obsidian, Logseq and
    Notion; decision records; PDF, Word, HTML, Markdown, reStructuredText, CSV, JSON and plain text. Running it again
    adds nothing, and resumes it if it was interrupted.
    """
    if [path is not None, listing, erase is not None].count(True) != 1:
        raise click.UsageError("Give one of PATH, --list and --erase ID.")
    if dry_run and path is None:
        raise click.UsageError("--dry-run goes with a PATH.")
    if path is not None:
        _import(session, path, Options(**options), namespace, dry_run, batch_size)
    elif erase is not None:
        _erase(session, erase, yes)
    else:
        _list(session)


def _list(session: Session) -> None:
    page = ImportList.model_validate(session.request("GET", "/imports"))
    imports = page.imports
    while page.next_cursor:
        page = ImportList.model_validate(session.request("GET", "/imports", cursor=page.next_cursor))
        imports += page.imports
    reply = ImportList(imports=imports, more=page.more).as_json()
    session.show(reply, table(reply["imports"], "id", "created_at", "state", "imported", "label", empty="None."))


def _import(
    session: Session, path: str, options: Options, namespace: str | None, dry_run: bool, batch_size: int
) -> None:
    if not path:
        raise Invalid("PATH is empty. For the current folder, write a dot.")
    problem: MemholdError | None = None
    with Sources(options.limits) as sources:
        found = sources.of_stream(sys.stdin.buffer) if path == "-" else sources.of_path(Path(path))
        reading = Reading(found, options)
        label = "standard input" if path == "-" else Path(path).resolve().name
        importer = Importer(Retrying(session.client, session.tenant), reading, label, namespace, dry_run, batch_size)
        summary = importer.summary
        try:
            with progress_bar(reading.bytes_total) as show:
                importer.run(lambda: show(reading.bytes_read, f"{summary.imported + summary.duplicates:,} memories"))
        except (MemholdError, KeyboardInterrupt) as error:
            if summary.import_id is None:
                raise
            cause = error.message if isinstance(error, MemholdError) else "Interrupted."
            problem = MemholdError(f"{cause} The import is unfinished: run the same command again to resume it.")
    if problem is None and summary.found_nothing:
        problem = Invalid(nothing_found(summary, label))
    result = summary.as_json() | (problem.as_json() if problem else {})
    session.show(result if session.as_json else None, describe(summary))
    if problem:
        click.echo(f"Error: {printable(problem.message)}", err=True)
    if problem or summary.failures:
        sys.exit(1)


def _erase(session: Session, import_id: str, yes: bool) -> None:
    confirm("Erase this import's memories for good?", yes)
    post, erased = Retrying(session.client, session.tenant), 0
    step = ImportEraseReply(erased=0, next=0, warnings=[])
    with progress_bar(None) as show:
        while step.next is not None:
            step = ImportEraseReply.model_validate(post("/imports/erase", {"import_id": import_id, "after": step.next}))
            erased += step.erased
            show(0, f"{erased:,} erased")
    result = {"import_id": import_id, "erased": erased, "warnings": step.warnings}
    session.show(result, f"Erased {counted(erased, 'memory', 'memories')}.")
