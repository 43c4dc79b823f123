from typing import Any

import click

from memhold.cli.memories import filter_options
from memhold.cli.session import Session, remote


@click.command("story")
@click.argument("kind", type=click.Choice(["standup", "pr", "decision"]))
@click.argument("id", required=False)
@filter_options
@click.option("--session", "label", metavar="LABEL", help="Only this conversation's or task's.")
@click.option("--author", help="This agent's work. Default: yours, through any of your agents.")
@click.option("--everyone", is_flag=True, help="The whole team's work.")
@click.option("--limit", type=int, help="Default: 50 memories, and at most 200.")
@remote
def command(session: Session, kind: str, label: str | None, **arguments: Any) -> None:
    """Draft a standup, pull request or decision record, citing ids.

    A standup starts at the last working day. A pr needs --session, --tags or --after. A decision record is of the
    memory ID, or of the newest decision. The draft is Markdown.
    """
    story = session.client.request("GET", f"/stories/{kind}", {"session": label, **arguments})
    session.show(story, story["text"])
