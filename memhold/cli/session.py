"""What every command that talks to a server shares: its options, its client and its way of printing."""

import functools
import json
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

import click

from memhold.client import config
from memhold.client.http import Client
from memhold.client.identity import agent_folder
from memhold.client.project import Project, find_project
from memhold.client.project_names import ask_server, confirmed
from memhold.client.transports import Transport, through_httpx
from memhold.errors import Invalid
from memhold.text.quoting import printable

Function = Callable[..., Any]
Reply = dict[str, Any]


def not_empty(context: click.Context, parameter: click.Parameter, value: str | None) -> str | None:
    """A callback for a value whose absence means "all" or "the default", which an unset shell variable must not."""
    if value is not None and not value.strip():
        raise click.BadParameter("it is empty.")
    return value


json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON value.")
tenant_option = click.option("--tenant", metavar="NAME", help="Needed only by an operator of several.")
yes_option = click.option("--yes", is_flag=True, help="Do not ask for confirmation.")


@dataclass
class Session:
    url: str | None
    token: str | None
    as_json: bool
    tenant: str | None = None
    manages: bool = False
    transport: Transport = through_httpx

    @functools.cached_property
    def client(self) -> Client:
        as_operator = self.manages or self.tenant is not None
        return config.connect(self.url, self.token, as_operator=as_operator, transport=self.transport)

    def project(self, folder: Path = Path()) -> Project | None:
        """The project of a folder's checkout, under the name that the server has for its repository."""
        if (project := find_project(folder)) is None:
            return None
        ask, target = functools.partial(ask_server, self.client), config.find_target(self.url, self.token)
        return confirmed(project, agent_folder(str(target.account)), ask)

    def request(self, method: str, path: str, /, **arguments: Any) -> Reply:
        """Calls the API, in the tenant that --tenant names."""
        return self.client.request(method, path, {"tenant": self.tenant, **arguments})

    def tool(self, name: str, render: Callable[[Reply], str] | None = None, /, **arguments: Any) -> Reply:
        """Calls a tool and prints its result: through `render`, or in the tool's own words."""
        given = {key: value for key, value in arguments.items() if value not in (None, ())}
        result, text = self.client.tool(name, **given)
        if render:
            self.show(result, render(result))
        else:
            self._print(result, text)
        return result

    def show(self, result: Any, text: str) -> None:
        """Prints the result as JSON or as `text`, and its warnings."""
        self._print(result, text)
        for warning in result.get("warnings", ()) if isinstance(result, dict) and not self.as_json else ():
            click.echo(f"Note: {printable(warning)}", err=True)

    def _print(self, result: Any, text: str) -> None:
        click.echo(json.dumps(result, indent=2) if self.as_json else printable(text))


def remote(function: Function, *, manages: bool = False) -> Function:
    """Adds --url, --token and --json, and passes a `Session` first, which also takes any `tenant_option`."""

    @click.option(
        "--url",
        metavar="URL",
        callback=not_empty,
        help="The server. Default: MEMHOLD_URL, your login, or the local one.",
    )
    @click.option(
        "--token",
        metavar="KEY",
        callback=not_empty,
        help="Default: MEMHOLD_TOKEN, your login, or the local server's key.",
    )
    @json_option
    @functools.wraps(function)
    def run(url: str | None, token: str | None, as_json: bool, **options: Any) -> Any:
        tenant = options.pop("tenant", None)
        return function(Session(url, token, as_json, tenant, manages), **options)

    return run


def operating(function: Function) -> Function:
    """As `remote`, but on the server's own machine it finds the operator key."""
    return remote(function, manages=True)


def managing(function: Function) -> Function:
    """As `operating`, with --tenant."""
    return tenant_option(operating(function))


def segment(name: str) -> str:
    """A name as one part of a URL's path."""
    if not name or "/" in name:
        raise Invalid(f"{name!r} is not a name or an id: those are not empty, and hold no slash.")
    return quote(name, safe="", errors="replace")


def confirm(question: str, yes: bool) -> None:
    if yes:
        return
    if not sys.stdin.isatty():
        raise Invalid(f"{question} Pass --yes to confirm.")
    click.confirm(question, abort=True, err=True)


def text_argument(text: str) -> str:
    """`-` stands for standard input, which may come from a Windows shell."""
    if text != "-":
        # Python keeps the bytes that it could not decode as these.
        if any("\udc80" <= character <= "\udcff" for character in text):
            raise Invalid("The text is not UTF-8. Convert it first, or set the terminal to UTF-8.")
        return text
    raw = sys.stdin.buffer.read()
    try:
        return raw.decode(json.detect_encoding(raw)).rstrip("\r\n")
    except UnicodeDecodeError as error:
        raise Invalid(f"Standard input is not UTF-8 text (byte {error.start}). Convert it first.") from None
