import sys
from dataclasses import asdict

import click

from memhold.cli.session import Session, remote
from memhold.client.editors.catalog import ALIASES, NAMES, Editor, Machine, editors
from memhold.client.editors.keys import Keys
from memhold.client.editors.setup import Outcome, Setup
from memhold.client.identity import identity_file
from memhold.errors import Invalid, NotFound

_WOULD = {"configured": "would be configured", "removed": "would be removed"}


@click.command("setup", epilog=f"CLIENT is one of {', '.join(NAMES)}.")
@click.argument("clients", metavar="[CLIENT]...", nargs=-1)
@click.option("--all", "every", is_flag=True, help="Every client that is installed.")
@click.option("--dry-run", is_flag=True, help="Show what would change, and change nothing.")
@click.option("--remove", is_flag=True, help="Take memhold out of the client, and revoke its key.")
@click.option("--no-hooks", is_flag=True, help="Tools only: nothing is recalled or captured without asking.")
@click.option("--no-ask", is_flag=True, help="The hooks never ask the agent to save what it learnt.")
@click.option("--use-token", is_flag=True, help="Give the client your own key instead of making one for it.")
@remote
def command(
    session: Session,
    clients: tuple[str, ...],
    every: bool,
    dry_run: bool,
    remove: bool,
    no_hooks: bool,
    no_ask: bool,
    use_token: bool,
) -> None:
    """Connect an editor or coding agent, with an agent and a key of its own."""
    machine = Machine.here()
    setup = Setup(Keys(session.url, session.token), dry_run, not no_hooks, use_token, ask=not no_ask)
    outcomes = [setup.apply(editor, remove=remove) for editor in _chosen(machine, clients, every)]
    ok = all(outcome.status != "failed" for outcome in outcomes)
    result = {"ok": ok, "dry_run": dry_run, "clients": [asdict(outcome) for outcome in outcomes]}
    session.show(result, "\n".join(_render(outcome, dry_run) for outcome in outcomes))
    sys.exit(0 if ok else 1)


def _chosen(machine: Machine, names: tuple[str, ...], every: bool) -> list[Editor]:
    known, choices = editors(machine), ", ".join(NAMES)
    if bool(names) == every:
        raise Invalid(f"Name a client, or pass --all. The clients are {choices}.")
    wanted = dict.fromkeys(ALIASES.get(name.lower(), name.lower()) for name in names)
    if unknown := [name for name in wanted if name not in known]:
        raise Invalid(f"{unknown[0]!r} is not a client that memhold can set up. The clients are {choices}.")
    if names:
        return [known[name] for name in wanted]
    if found := [e for e in known.values() if e.is_installed(machine) or identity_file(e.name).exists()]:
        return found
    raise NotFound(f"None of the clients seems to be installed. Name one to set it up anyway: {choices}.")


def _render(outcome: Outcome, dry_run: bool) -> str:
    status = _WOULD.get(outcome.status, outcome.status) if dry_run else outcome.status
    lines = [f"{outcome.client}: {status}" + (f" (agent {outcome.agent})" if outcome.agent else "")]
    for path, diff in outcome.files.items():
        lines += [path, *(diff.splitlines() if dry_run else ())]
    return "\n  ".join([*lines, *outcome.notes])
