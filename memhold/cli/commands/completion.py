import json

import click
from click.shell_completion import BashComplete, FishComplete, ZshComplete

from memhold.cli.session import json_option

_SHELLS = {"bash": BashComplete, "zsh": ZshComplete, "fish": FishComplete}


@click.command("completion")
@click.argument("shell", type=click.Choice(list(_SHELLS)))
@json_option
@click.pass_context
def command(context: click.Context, shell: str, as_json: bool) -> None:
    """Print the script that completes commands and options in SHELL.

    \b
    ~/.bashrc     eval "$(memhold completion bash)"
    ~/.zshrc      eval "$(memhold completion zsh)"
    config.fish   memhold completion fish | source
    """
    script = _SHELLS[shell](context.find_root().command, {}, "memhold", "_MEMHOLD_COMPLETE").source()
    click.echo(json.dumps({"shell": shell, "script": script}) if as_json else script)
