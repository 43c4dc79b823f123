"""Every name that a program can call. As a script, it prints them for the `memhold` on the path."""

import click

from memhold.cli.main import cli
from memhold.server.api.routes import all_endpoints
from memhold.server.settings import Settings
from memhold.server.tools.catalog import all_tools


def _commands(group, path):
    for name in group.list_commands(None):
        command = group.get_command(None, name)
        if isinstance(command, click.Group):
            yield from _commands(command, f"{path} {name}")
        else:
            yield f"{path} {name}", command


def surface():
    """For each tool, route and command, and for the settings: each argument, and whether it is required."""
    found = {"settings": dict.fromkeys(Settings.model_fields, False)}
    callables = {f"{e.method} {e.path}": e for e in all_endpoints()} | all_tools()
    for name, item in callables.items():
        found[name] = {name: field.is_required() for name, field in item.arguments.model_fields.items()}
    for name, command in _commands(cli, "memhold"):
        options = [option for option in command.params if isinstance(option, click.Option)]
        positional = [argument for argument in command.params if argument not in options]
        found[name] = {flag: option.required for option in options for flag in option.opts + option.secondary_opts}
        found[name] |= {f"argument {n}": argument.required for n, argument in enumerate(positional, 1)}
    return found


if __name__ == "__main__":
    import json

    print(json.dumps(surface()))
