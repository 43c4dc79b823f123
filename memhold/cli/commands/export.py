import os
import sys
from pathlib import Path

import click

from memhold.cli.layout import counted
from memhold.cli.session import Session, not_empty
from memhold.cli.transfer import progress_bar, transferring
from memhold.client.exporting import folder, jsonl, markdown
from memhold.client.exporting.fetching import Export
from memhold.client.retrying import Retrying
from memhold.errors import Invalid


@click.command("export")
@click.argument("path", callback=not_empty)
@click.option("--format", "kind", type=click.Choice(["jsonl", "markdown"]), default="jsonl", show_default=True)
@click.option("-n", "--namespace", "namespaces", multiple=True, help="A name or a pattern; may be repeated.")
@click.option(
    "--include-forgotten", is_flag=True, help="Also forgotten memories, which an import skips. Only in jsonl."
)
@transferring
def command(session: Session, path: str, kind: str, namespaces: tuple[str, ...], include_forgotten: bool) -> None:
    """Export all the memories that you may read.

    jsonl is one file with history and links, which imports again without loss; PATH may be - for standard output.
    markdown is a folder that opens in Obsidian.
    """
    target = Path(path)
    if path == "-" and (kind == "markdown" or session.as_json):
        raise Invalid("Standard output takes only the JSON Lines themselves. Give a path.")
    if path != "-" and target.exists() and target.is_dir() != (kind == "markdown"):
        raise Invalid(f"{path} is a {'folder' if target.is_dir() else 'file'}: jsonl is a file, and markdown a folder.")
    if kind == "jsonl" and path.endswith(("/", os.sep)):
        raise Invalid(f"{path} names a folder, and jsonl is a file. Name the file, or pass --format markdown.")
    if include_forgotten and kind == "markdown":
        raise Invalid("A folder of notes holds no forgotten memories. Export them with --format jsonl.")
    export = Export(Retrying(session.client, session.tenant), namespaces, include_forgotten=include_forgotten)
    files: dict[str, int] = {}
    try:
        with progress_bar(export.total) as show:
            export.progress = lambda: show(export.count, f"{export.count:,} exported")
            if kind == "markdown":
                files = folder.update(target, markdown.pages(export))
            elif path == "-":
                jsonl.write(export, sys.stdout.buffer)
                return
            else:
                jsonl.write_file(export, target)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise Invalid(f"Cannot write {'to standard output' if path == '-' else path}: {error.strerror}.") from error
    text = f"Exported {counted(export.count, 'memory', 'memories')} to {path}."
    if files:
        text += f" Wrote {counted(files['written'], 'file')} and removed {files['removed']:,}."
    session.show({"format": kind, "path": path, "exported": export.count, **files}, text)
