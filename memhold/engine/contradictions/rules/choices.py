"""Another tool, place or person fills the same place."""

from memhold.engine.contradictions.language.categories import CLOSED
from memhold.engine.contradictions.language.claims import Claim, Role, Term
from memhold.engine.contradictions.rules.difference import (
    ABOUT,
    Clash,
    has,
    is_event,
    is_value,
    shared_words,
    spell,
    unmatched,
)
from memhold.engine.contradictions.rules.topic import is_slight, same_topic

_CHOOSING = ("use", "choos", "prefer")  # keys, which are stems
_LASTING = {"linking", "post"}


def rejection(earlier: Claim, later: Claim, old: list[Term], new: list[Term]) -> Clash | None:
    """One claim turns down by name what the other holds: "from A to B", "B instead of A"."""
    for holder, rejecter, held, own in ((earlier, later, old, new), (later, earlier, new, old)):
        turned_down = {term.key for term in rejecter.rejected}
        named = [term for term in held if term.key in turned_down and term.role is not Role.VERB]
        if not named or is_event(holder):
            continue
        chosen = [term for term in own if term.role is Role.OBJECT]
        about = [term for term in held if term.role in ABOUT and term.key not in turned_down]
        if about and any(term.role in ABOUT for term in own):
            continue
        if not shared_words(holder, rejecter) and (
            is_value(named[0]) or not (named[0].token.name or named[0].token.category)
        ):
            continue
        sides = (spell(named), spell([term for term in chosen if term.phrase == chosen[0].phrase]))
        was, now = sides if holder is earlier else reversed(sides)
        return Clash("changed value" if is_value(named[0]) else "replaced choice", was, now)
    # "A over B" and "B over A" have the same words.
    if {term.key for term in earlier.rejected} & later.keys and {term.key for term in later.rejected} & earlier.keys:
        return Clash("replaced choice", spell(later.rejected), spell(earlier.rejected))
    return None


def replaced_choice(earlier: Claim, later: Claim, old: list[Term], new: list[Term]) -> Clash | None:
    if earlier.indefinite or later.indefinite or is_event(earlier) or is_event(later):
        return None
    if not later.changed and any(_holds_many(claim) for claim in (earlier, later)):
        return None
    for was in _phrases(earlier, old):
        for now in _phrases(later, new):
            if _are_rivals(earlier, later, was, now):
                chosen = {id(term) for term in was + now}
                rest = [[term for term in own if id(term) not in chosen] for own in (old, new)]
                if not later.changed and all(any(not is_slight(term) for term in own) for own in rest):
                    continue
                if same_topic(earlier, later, *rest) or _same_taste(earlier, later, old + new, chosen):
                    return Clash("replaced choice", spell(was), spell(now))
    return None


def _holds_many(claim: Claim) -> bool:
    """Whether a second object would be an addition: "supports X", "allergic to X", "talked to X"."""
    if claim.verb is None:
        objects = claim.having(Role.OBJECT)
        return len(objects) > 1 and not objects[0].preposition and bool(objects[1].preposition) and not claim.identifies
    if claim.possible:
        return True
    if claim.identifies or any(term.preposition == "by" for term in claim.terms):
        return claim.verb.key == "use"
    if claim.verb.key == "work":
        return not any(term.preposition in ("at", "as", "from") for term in claim.terms)
    return "additive" in claim.verb.traits or (claim.past and not claim.changed and not claim.verb.traits & _LASTING)


def _same_taste(earlier: Claim, later: Claim, differing: list[Term], chosen: set[int]) -> bool:
    """Whether there is no topic but the speaker: "I prefer tabs", "I prefer spaces"."""
    return earlier.agentless and later.agentless and len(differing) == len(chosen) and _category(differing) != ""


def _phrases(claim: Claim, own: list[Term]) -> list[list[Term]]:
    """The claim's own words that could be the thing chosen, a list for each noun phrase."""
    phrases: dict[int, list[Term]] = {}
    for term in own:
        if term.role is Role.OBJECT and not is_value(term):
            phrases.setdefault(term.phrase, []).append(term)
    return [phrase for phrase in phrases.values() if len(phrase) <= 3]


def _category(phrase: list[Term]) -> str:
    return next((term.token.category for term in phrase if term.token.category), "")


def _are_rivals(earlier: Claim, later: Claim, was: list[Term], now: list[Term]) -> bool:
    """Whether two phrases are answers to one question."""
    before, after = was[0].preposition, now[0].preposition
    if _category(was) and _category(now):
        # A tool may have the name of a colour or a drink; the verb then says that they do the same job.
        same_job = before == after == "with" and earlier.verb and "linking" not in earlier.verb.traits
        return _category(was) == _category(now) or bool(same_job and later.verb and earlier.keys & {later.verb.key})
    if (_category(was + now) in CLOSED and not _framed(earlier, later, was)) or any(
        has(term, "selector") for term in was + now
    ):
        return False
    if not before and not after and "default" in earlier.keys & later.keys:
        return True
    if (before == "by") != (after == "by") and not later.changed and not later.identifies:
        return False  # "written in Python", "written by Jo"
    named = [any(term.token.name or term.token.category for term in phrase) for phrase in (was, now)]
    # Plain words are rivals only as things said of one subject: "orders are sharded by region".
    if not any(named) and not {t.key for t in earlier.having(Role.TOPIC) if t.phrase >= 0} & later.keys:
        return (
            not before
            and not after
            and any(term.phrase == was[0].phrase for term in shared_words(earlier, later))
            and earlier.verb is not None
            and earlier.verb.key in _CHOOSING
        )
    if later.changed:
        return named[0] == named[1] or before == after or after == "to"
    shared = shared_words(earlier, later)
    if not before and not after and earlier.verb and earlier.verb.key in _CHOOSING:
        # One can use many things, but only one for a given job.
        job = any(term.role is Role.SCOPE or term.phrase > was[0].phrase for term in shared)
        return job or any(term.phrase == was[0].phrase for term in shared)
    if all(named):
        return before == after or not any(
            term.role is Role.VERB for term in unmatched(earlier, later) + unmatched(later, earlier)
        )
    if any(term.phrase == was[0].phrase and term.role is Role.OBJECT for term in shared) and before == after != "":
        return True  # "in the east wing", "in the west wing"
    if "-" in was[0].key and "-" in now[0].key and set(was[0].key.split("-")) & set(now[0].key.split("-")):
        return True  # "write-through", "write-back"
    if earlier.verb and later.verb and {earlier.verb.key, later.verb.key} <= {"call", "name"}:
        return before == after
    if not earlier.verb and not later.verb and not before and not after:
        # "The API is fast" and "the API is public" can both hold; "the default branch" has one value.
        return earlier.identifies or any(has(term, "property") for term in shared)
    if not earlier.verb or earlier.verb.lower.endswith("ing") or earlier.past:
        return False
    return before == after != "" and (named[0] == named[1] or len(shared) > 2 or before == "by")


def _framed(earlier: Claim, later: Claim, was: list[Term]) -> bool:
    """Whether both claims go on alike after the choice: "prints JSON by default", "prints a table by default"."""
    return any(term.phrase > was[0].phrase for term in shared_words(earlier, later))
