"""Grants, and questions about who has which level where."""

from typing import Annotated, Literal

from pydantic import BeforeValidator

from memhold.schemas.accounts import InTenant
from memhold.schemas.base import Arguments, Label, Reply, lower_case
from memhold.schemas.names import Name, Namespace, Pattern, Subject


class GrantKey(InTenant):
    subject: Subject
    namespace: Pattern


class NewGrant(GrantKey):
    level: Annotated[Literal["none", "read", "propose", "write", "admin"], BeforeValidator(lower_case)]


class GrantView(Reply):
    subject: str
    namespace: str
    level: str


class GrantList(Reply):
    grants: list[GrantView]


class GrantSet(GrantView):
    warnings: list[str]


class GrantRevoked(Reply):
    subject: str
    namespace: str
    warnings: list[str]


class LevelQuestion(InTenant):
    agent: Name
    namespace: Namespace


class LevelInNamespace(Reply):
    namespace: str
    level: str
    reason: str


class AgentLevel(LevelInNamespace):
    agent: str


class MatrixRequest(Arguments):
    """Each narrows the matrix to the names that contain it."""

    who: Label = ""
    where: Label = ""


class MatrixRow(Reply):
    subject: str
    name: str
    kind: Literal["person", "agent", "bot"]
    note: str | None
    cells: list[LevelInNamespace]


class CheckedGrant(GrantView):
    """`warning` says why it has no effect."""

    warning: str | None


class AccessMatrix(Reply):
    namespaces: list[str]
    rows: list[MatrixRow]
    grants: list[CheckedGrant]
    more_namespaces: int
    more_rows: int


class Viewpoint(Arguments):
    agent: Name


class ViewpointChoice(Reply):
    name: str
    bot: bool


class ViewpointChoices(Reply):
    agents: list[ViewpointChoice]
