"""The same thing is given another number, time, date or address."""

from memhold.engine.contradictions.language.claims import Claim, Role, Term
from memhold.engine.contradictions.rules.difference import ABOUT, Clash, is_event, is_value
from memhold.engine.contradictions.rules.topic import same_topic


def changed_value(earlier: Claim, later: Claim, old: list[Term], new: list[Term]) -> Clash | None:
    pairs = []
    keys = earlier.keys | later.keys
    rivals = [term for term in new if is_value(term)]
    for term in filter(is_value, old):
        if rival := next((other for other in rivals if _comparable(term, other, keys)), None):
            rivals.remove(rival)
            pairs.append((term, rival))
    if not pairs or is_event(earlier) or is_event(later):
        return None
    paired = {id(term) for pair in pairs for term in pair}
    old, new = ([term for term in own if id(term) not in paired] for own in (old, new))
    if (
        earlier.past
        and later.past
        and not later.changed
        and any(a.token.category in ("date", "weekday") for a, _ in pairs)
    ):
        return None  # two occasions
    if any(a.role in ABOUT and b.role in ABOUT for a, b in pairs):
        # A value in the topic tells two things apart, unless nothing else differs: "refunds over $200 need approval".
        if len(pairs) > 1 or (old and new) or pairs[0][0].token.category in ("path", "url", "email", "channel"):
            return None
        if pairs[0][0].role is Role.TOPIC and not pairs[0][0].preposition and not _is_threshold(earlier, pairs[0][0]):
            return None
    if not same_topic(earlier, later, old, new):
        return None
    return Clash("changed value", pairs[0][0].token.text, pairs[0][1].token.text)


def _comparable(one: Term, other: Term, keys: set[str]) -> bool:
    kinds = {one.token.category, other.token.category}
    if kinds == {"number", "percent"}:
        return "percentag" in keys and one.key.partition("=")[2] != other.key.partition("=")[2]
    if kinds == {"period", "duration"}:
        return "interv" in keys and one.key.partition("=")[2] != other.key.partition("=")[2]
    return len(kinds) == 1 and kinds != {"occasion"}


def _is_threshold(claim: Claim, value: Term) -> bool:
    return claim.identifies or value.token.category != "number" or not claim.keys.isdisjoint(("abov", "below"))
