"""The root command. Each module in `commands` is one command, and is imported only when it is used."""

import importlib
import json
import pkgutil
import sys
from typing import Any

import click

from memhold import __version__
from memhold.cli import commands
from memhold.errors import MemholdError
from memhold.text.quoting import printable


class _Root(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name.replace("_", "-") for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"{commands.__name__}.{cmd_name.replace('-', '_')}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        wants_json = "--json" in ctx.args
        try:
            return super().invoke(ctx)
        except MemholdError as error:
            if wants_json:
                click.echo(json.dumps(error.as_json()))
            raise click.ClickException(printable(error.message)) from error


@click.group(cls=_Root, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__)
def cli() -> None:
    """The memory that a team's AI agents share."""
    # A console that cannot show a script must not lose the rest of the answer.
    if reconfigure := getattr(sys.stdout, "reconfigure", None):
        reconfigure(errors="backslashreplace")
