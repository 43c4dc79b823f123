import click

from memhold.cli.layout import counted
from memhold.cli.session import Session, confirm, remote, tenant_option, yes_option


@click.command("erase")
@click.option("-n", "--namespace", help="Erase every memory in it. Needs admin there.")
@click.option("--leaver", metavar="USER", help="Erase, unread, what a removed person and their agents kept private.")
@click.option("--end-users-of", metavar="AGENT", help="Erase, unread, the memories of all of its end users.")
@yes_option
@tenant_option
@remote
def command(session: Session, namespace: str | None, leaver: str | None, end_users_of: str | None, yes: bool) -> None:
    """Erase many memories for good. For one, use `memhold forget ID --erase`."""
    if namespace or leaver:
        confirm(f"Erase everything {f'in {namespace}' if namespace else f'private to {leaver}'}, for good?", yes)
    elif end_users_of:
        confirm(f"Erase the memories of every end user of {end_users_of}, for good?", yes)
    reply = session.request("POST", "/erase", namespace=namespace, leaver=leaver, end_users_of=end_users_of)
    text = f"Erased {counted(reply['erased'], 'memory', 'memories')} from {', '.join(reply['namespaces'])}."
    if reply.get("returned"):
        text += f" Put back {counted(reply['returned'], 'memory', 'memories')} that had been moved there from the team."
    session.show(reply, text)
