from pathlib import Path
from urllib.parse import urlsplit

import click

from memhold.cli.session import Session, remote
from memhold.client import config
from memhold.client.editors import plugin
from memhold.client.http import Client, Unreachable, base_url
from memhold.local_files import LOOPBACK_HOSTS


@click.group("plugin")
def command() -> None:
    """Package this server for Claude Code."""


@command.command("build")
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--no-ask", is_flag=True, help="The hooks never ask the agent to save what it learnt.")
@remote
def build(session: Session, folder: Path, no_ask: bool) -> None:
    """Write a plugin with the connection, hooks and skill, and its marketplace, for a team to commit."""
    url, warnings = _public_url(config.find_url(session.url))
    if urlsplit(url).hostname in LOOPBACK_HOSTS:
        warnings.append(f"{url} is reached only from this machine. For a team, pass its server with --url.")
    marketplace, files = plugin.build(folder, url, ask=not no_ask)
    lines = [
        f"Wrote a plugin for {url} to {folder.resolve()}.",
        "It holds no secret: commit it at the top of a repository.",
        "Each teammate then installs the memhold command, and runs:",
        f"  memhold login {url}",
        "  claude plugin marketplace add REPOSITORY",
        f"  claude plugin install {plugin.NAME}@{marketplace}",
    ]
    result = {"url": url, "marketplace": marketplace, "files": list(map(str, files)), "warnings": warnings}
    session.show(result, "\n".join(lines))


def _public_url(url: str) -> tuple[str, list[str]]:
    """Sign-in works only at the address that the server gives as its own."""
    try:
        resource = Client(url, timeout=30).send("GET", "/.well-known/oauth-protected-resource").fields().get("resource")
    except Unreachable:
        resource = None
    if isinstance(resource, str):
        return base_url(resource), []
    return url, [f"No memhold server answered at {url}, so that address has not been checked."]
