"""Who may do what in which of the team's namespaces, and why."""

from collections.abc import Iterator

from memhold.auth import principals
from memhold.auth.access import Access
from memhold.auth.context import Context
from memhold.auth.manage.transaction import AdminTransaction, viewing
from memhold.auth.principals import Principal
from memhold.schemas.grants import AccessMatrix, LevelInNamespace, MatrixRequest, MatrixRow
from memhold.schemas.names import example_of
from memhold.storage.accounts import agents, users
from memhold.storage.records import Agent, User
from memhold.storage.vault import namespaces

MOST_ROWS = 60
MOST_COLUMNS = 12


def matrix(context: Context, person: Principal, request: MatrixRequest) -> AccessMatrix:
    """A person's row is their level at the console, and an agent's that of an ordinary key.

    A pattern's column stands for a new namespace that fits it. Private namespaces have no column: that one exists
    would tell that it holds something.
    """
    with viewing(context, person, None) as admin:
        admin.require_admin("see who has access")
        with context.store.vault(admin.tenant.id).read() as vault:
            names = {*namespaces.names(vault), *(grant.namespace for grant in person.access.grants)}
        shared = [name for name in names if _contains(name, request.where) and _is_the_teams(person.access, name)]
        shared.sort(key=lambda name: (name != "shared", name.startswith("agents/"), name.replace("*", "~")))
        columns = shared[:MOST_COLUMNS]
        holders = [(user, agent) for user, agent in _holders(admin) if _either_contains(user, agent, request.who)]
        rows = [_row(admin, user, agent, columns) for user, agent in holders[:MOST_ROWS]]
    return AccessMatrix(
        namespaces=columns,
        rows=rows,
        more_namespaces=len(shared) - len(columns),
        more_rows=len(holders) - len(rows),
    )


def _is_the_teams(access: Access, name: str) -> bool:
    return not access.is_private(example_of(name))


def _contains(name: str, part: str) -> bool:
    return all(piece in name for piece in part.strip().lower().split("*"))


def _either_contains(user: User | None, agent: Agent | None, part: str) -> bool:
    return any(_contains(holder.name, part) for holder in (user, agent) if holder)


def _holders(admin: AdminTransaction) -> Iterator[tuple[User | None, Agent | None]]:
    """Each person followed by their agents, then the bots."""
    every = agents.of_tenant(admin.tx, admin.tenant.id)
    for user in users.of_tenant(admin.tx, admin.tenant.id):
        yield user, None
        yield from ((user, agent) for agent in every if agent.user_id == user.id)
    yield from ((None, agent) for agent in every if agent.user_id is None)


def _row(admin: AdminTransaction, user: User | None, agent: Agent | None, columns: list[str]) -> MatrixRow:
    if agent:
        name, access = agent.name, principals.for_agent(admin.tx, admin.tenant, agent).access
    elif user:
        name, access = user.name, principals.for_person(admin.tx, admin.tenant, user).access
    verdicts = {column: access.explain(example_of(column)) for column in columns}
    return MatrixRow(
        subject=f"{'agent' if agent else 'user'}:{name}",
        name=name,
        kind="person" if agent is None else "agent" if user else "bot",
        cells=[LevelInNamespace(namespace=n, level=str(v.level), reason=v.reason) for n, v in verdicts.items()],
    )
