from typing import Any

import click

from memhold.cli.memories import listed
from memhold.cli.session import Reply, Session, remote, text_argument


def _render(profile: Reply) -> str:
    parts = [f"{name.upper()}\n{listed(profile[name], 'None.')}" for name in ("preferences", "decisions")]
    return "\n\n".join(parts) + (f"\n\n{profile['omitted']} more: raise --token-budget." if profile["omitted"] else "")


@click.group("profile")
def command() -> None:
    """Standing preferences and decisions."""


@command.command()
@click.option("--token-budget", type=int, help="Default: 2000.")
@remote
def get(session: Session, token_budget: int | None) -> None:
    """Show them, your own first."""
    session.tool("profile_get", _render, token_budget=token_budget)


@command.command()
@click.argument("text")
@click.option("--title", help="Default: the first line.")
@click.option("--supersedes", multiple=True, metavar="ID", help="A preference that this replaces.")
@remote
def update(session: Session, text: str, **fields: Any) -> None:
    """Save a preference, privately. TEXT may be - for standard input."""
    session.tool("profile_update", content=text_argument(text), **fields)
