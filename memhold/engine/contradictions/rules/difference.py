"""What two claims share and what each has alone: the raw material of every rule."""

from dataclasses import dataclass
from typing import Literal

from memhold.engine.contradictions.language.claims import Claim, Role, Term
from memhold.engine.contradictions.language.grammar import Part
from memhold.engine.contradictions.language.values import same_date

Reason = Literal["changed value", "negation", "replaced choice"]

# The roles that say what a claim is about, as against what it says of that.
ABOUT = (Role.TOPIC, Role.SCOPE)


@dataclass(frozen=True, slots=True)
class Clash:
    reason: Reason
    was: str = ""
    now: str = ""


def unmatched(claim: Claim, other: Claim) -> list[Term]:
    """The terms of `claim` that `other` lacks, without the verbs that only link."""
    return [
        term
        for term in claim.terms
        if term.key not in other.keys
        and not (term.role is Role.VERB and "linking" in term.token.traits)
        and not (term.token.category == "date" and any(_same_day(term, theirs) for theirs in other.terms))
    ]


def _same_day(one: Term, other: Term) -> bool:
    return other.token.category == "date" and same_date(one.key[5:], other.key[5:])


def shared_words(one: Claim, other: Claim) -> list[Term]:
    return [term for term in one.terms if term.key in other.keys and term.token.part is Part.WORD]


def is_value(term: Term) -> bool:
    return term.token.part is Part.VALUE


def has(term: Term, trait: str) -> bool:
    return trait in term.token.traits


def is_event(claim: Claim) -> bool:
    """A line in a log: "deployed build 881". The next such line does not make it false."""
    return claim.past and claim.agentless and not claim.changed and not (claim.verb and "linking" in claim.verb.traits)


def spell(terms: list[Term]) -> str:
    return " ".join(term.token.text for term in terms)
