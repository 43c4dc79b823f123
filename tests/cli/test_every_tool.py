"""Every tool can be used from the command line."""

import ast
import inspect

import click
import pytest
from click.shell_completion import BashComplete

from memhold.cli.main import cli
from memhold.server.tools.catalog import all_tools

# Other spellings of memory_search and memory_get.
FOR_CHATGPT = {"search", "fetch"}


def leaves(command, path=()):
    if not isinstance(command, click.Group) or command.invoke_without_command:
        yield path, command
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from leaves(command.get_command(context, name), (*path, name))


def names_in(command):
    source = ast.parse(inspect.getsource(inspect.unwrap(command.callback)))
    return {node.value for node in ast.walk(source) if isinstance(node, ast.Constant)}


def complete(*words):
    completer = BashComplete(cli, {}, "memhold", "_MEMHOLD_COMPLETE")
    return [item.value for item in completer.get_completions(list(words[:-1]), words[-1])]


@pytest.mark.parametrize("tool", sorted(set(all_tools()) - FOR_CHATGPT))
def test_a_tool_has_a_command_with_help_json_and_completion(tool):
    callers = [(path, command) for path, command in leaves(cli) if tool in names_in(command)]
    assert callers, f"no command calls {tool}"
    for path, command in callers:
        assert command.help
        assert path[-1] in complete(*path[:-1], path[-1][:2])
        assert complete(*path, "--js") == ["--json"]
