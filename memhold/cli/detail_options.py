"""The options that give a memory its `metadata` and `files`."""

import json
from typing import Any

import click


def _metadata(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> dict[str, Any] | None:
    metadata: dict[str, Any] = {}
    for value in values:
        key, equals, text = value.partition("=")
        if value.lstrip().startswith("{"):
            try:
                metadata |= json.loads(value)
            except (ValueError, RecursionError) as error:
                raise click.BadParameter(f"it is not JSON: {error}.") from None
        elif equals:
            metadata[key] = text
        elif value:
            raise click.BadParameter("give KEY=TEXT, or a JSON object such as '{\"rank\": 3}'.")
    return metadata if values else None


metadata_option = click.option(
    "--metadata", multiple=True, callback=_metadata, metavar="KEY=TEXT", help="Or a JSON object; may be repeated."
)
files_option = click.option(
    "--files",
    "--file",
    "files",
    multiple=True,
    callback=lambda context, parameter, paths: [path for path in paths if path] if paths else None,
    metavar="PATH",
    help="A path from the repository's root; may be repeated.",
)
