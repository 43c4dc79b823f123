"""Who may do what in which of the team's namespaces, and why."""

from dataclasses import asdict

from memhold.auth.access import Access, Level, Verdict
from memhold.auth.context import Context
from memhold.auth.manage.effective import Holder, Roster
from memhold.auth.manage.transaction import viewing
from memhold.auth.principals import Principal
from memhold.schemas.grants import AccessMatrix, CheckedGrant, LevelInNamespace, MatrixRequest, MatrixRow
from memhold.schemas.names import example_of
from memhold.storage.vault import namespaces

MOST_ROWS = 60
MOST_COLUMNS = 12


def matrix(context: Context, person: Principal, request: MatrixRequest) -> AccessMatrix:
    """A person's row is their level at the console, and an agent's that of its strongest credential.

    A pattern's column stands for a new namespace that fits it. Private namespaces have no column: that one exists
    would tell that it holds something.
    """
    with viewing(context, person, None) as admin:
        admin.require_admin("see who has access")
        with context.store.vault(admin.tenant.id).read() as vault:
            names = {*namespaces.names(vault), *(grant.namespace for grant in person.access.grants)}
        roster = Roster(admin)
        names.update(name for holder in roster.holders for one in holder.credentials for name in one.namespaces or ())
        shared = [name for name in names if _contains(name, request.where) and _is_the_teams(person.access, name)]
        shared.sort(key=lambda name: (name != "shared", name.startswith("agents/"), name.replace("*", "~")))
        columns = shared[:MOST_COLUMNS]
        holders = [holder for holder in roster.holders if _either_contains(holder, request.who)]
        rows = [_row(holder, columns) for holder in holders[:MOST_ROWS]]
        grants = [
            CheckedGrant(**asdict(grant), warning=None if own else roster.why_no_effect(grant))
            for grant in person.access.grants
            if (own := person.access.owns(grant.namespace)) or not person.access.is_private(grant.namespace)
        ]
    return AccessMatrix(
        namespaces=columns,
        rows=rows,
        grants=grants,
        more_namespaces=len(shared) - len(columns),
        more_rows=len(holders) - len(rows),
    )


def _is_the_teams(access: Access, name: str) -> bool:
    return not access.is_private(example_of(name))


def _contains(name: str, part: str) -> bool:
    return all(piece in name for piece in part.strip().lower().split("*"))


def _either_contains(holder: Holder, part: str) -> bool:
    return any(_contains(one.name, part) for one in (holder.user, holder.agent) if one)


def _row(holder: Holder, columns: list[str]) -> MatrixRow:
    def cell(column: str) -> LevelInNamespace:
        verdict = holder.verdict(example_of(column))
        if holder.obstacle and verdict.level:
            verdict = Verdict(Level.NONE, f"{holder.obstacle}. Otherwise `{verdict.level}`: {verdict.reason}")
        return LevelInNamespace(namespace=column, level=str(verdict.level), reason=verdict.reason)

    return MatrixRow(
        subject=holder.subject,
        name=holder.name,
        kind="person" if holder.agent is None else "agent" if holder.user else "bot",
        note=holder.obstacle or _note(holder),
        cells=[cell(column) for column in columns],
    )


def _note(holder: Holder) -> str | None:
    if holder.agent is None:
        return "guest" if holder.user and holder.user.role == "guest" else None
    if all(one.read_only for one in holder.credentials):
        return "read-only"
    return "may manage" if any(one.manage for one in holder.credentials) else None
