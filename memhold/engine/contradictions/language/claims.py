"""A claim: what a clause is about, what it says of it, and whether it denies it."""

from dataclasses import dataclass, field
from enum import Enum, auto

from memhold.engine.contradictions.language.tokens import Token


class Role(Enum):
    TOPIC = auto()  # what the claim is about
    VERB = auto()
    OBJECT = auto()  # what is said of the topic
    SCOPE = auto()  # when, or for what, it holds
    REJECTED = auto()  # what was turned down or left behind


@dataclass(slots=True)
class Term:
    token: Token
    key: str
    role: Role
    preposition: str  # the one that governs it
    phrase: int  # terms of one noun phrase share a number, which grows along the clause
    label: bool = False  # a value that names a thing, as in "run 17"


@dataclass(slots=True)
class Claim:
    terms: list[Term] = field(default_factory=list)
    rejected: list[Term] = field(default_factory=list)
    keys: set[str] = field(default_factory=set)
    verb: Token | None = None
    negated: bool = False
    ended: bool = False  # "was removed", "we stopped"
    changed: bool = False  # it announces a change
    additive: bool = False  # "also"
    possible: bool = False  # "can": one of several options
    loose: bool = False  # neither a verb nor the shape of a setting: "Thanks, Mel"
    past: bool = False
    agentless: bool = False  # an order, or said of "we"
    indefinite: bool = False  # said of "a server", not "the server"
    identifies: bool = False  # "X is the Y"

    def having(self, role: Role) -> list[Term]:
        return [term for term in self.terms if term.role is role]
