"""Whether two claims are about the same thing. This is what keeps related facts from being called conflicts."""

from memhold.engine.contradictions.language.claims import Claim, Role, Term
from memhold.engine.contradictions.rules.difference import ABOUT, has, is_value, shared_words

_BOUNDS = {"upper bound", "lower bound"}
_SLIGHT = {"property", "permitting", *_BOUNDS}
_VAGUE = ("use", "go", "make", "take", "look", "sound", "feel", "return", "keep")


def same_topic(earlier: Claim, later: Claim, old: list[Term], new: list[Term]) -> bool:
    """Whether the claims are about one thing, given the terms left over once the difference is set aside."""
    shared = shared_words(earlier, later)
    if all(term.role is Role.VERB or term.phrase < 0 for term in shared):
        # No topic in common but "we" or a speaker's name, so all else must be the same: "we bill monthly".
        return not old and not new and any(term.role is Role.VERB and term.key not in _VAGUE for term in shared)
    if any(has(term, "selector") and (term.role in ABOUT or not later.changed) for term in old + new):
        return False
    bounds = {trait for term in earlier.terms + later.terms for trait in term.token.traits & _BOUNDS}
    if any(term.key == "without" for term in old + new) or (bounds == _BOUNDS and bounded(old) and bounded(new)):
        return False
    old, new = ([term for term in own if not term.label or term.role is Role.TOPIC] for own in (old, new))
    for claim, other, own in ((earlier, later, old), (later, earlier, new)):
        topic = [term for term in claim.terms if term.role is Role.TOPIC and not is_value(term)]
        # With a change, the subject may be whoever made it: "finance cut the budget".
        if topic and not any(term.key in other.keys for term in topic) and not (claim.changed and len(shared) > 1):
            if other.having(Role.TOPIC) or not all(has(term, "property") for term in topic):
                return False
        elif names_a_part(topic, own) and not claim.changed:
            return False
    # A property's name is no new topic, unless the other claim names another property.
    if all(any(has(term, "property") for term in own) for own in (old, new)):
        return False
    if all(any(term.role is Role.SCOPE for term in own) for own in (old, new)):
        return False
    if old and new and all(map(is_slight, shared)):
        return False
    old, new = ([term for term in own if not is_slight(term)] for own in (old, new))
    if not old or not new:
        leading = [term for term in old or new if term.role in (Role.TOPIC, Role.VERB)]
        return len(leading) <= (len(shared) + 1) // 2 + later.changed and len(old or new) <= 2 * len(shared) + 1
    if any(term.role in ABOUT for term in old) and any(term.role in ABOUT for term in new):
        return False
    # Both have words of their own. That is one fact reworded only if much else is shared, or a change is announced.
    if any(term.role is Role.VERB for term in old) and any(term.role is Role.VERB for term in new):
        return False
    if later.changed:
        return len(old) <= len(shared)
    if any(term.role is Role.OBJECT for term in old) and any(term.role is Role.OBJECT for term in new):
        return False
    return len(shared) >= len(old) + len(new)


def is_slight(term: Term) -> bool:
    if term.role is Role.SCOPE:
        return term.preposition == "after"  # mostly the story of the change: "after the resize"
    return not term.token.traits.isdisjoint(_SLIGHT)


def bounded(terms: list[Term]) -> bool:
    return any(term.token.traits & _BOUNDS for term in terms)


def names_a_part(topic: list[Term], own: list[Term]) -> bool:
    """Whether the topic's last noun is new: "the backup verification" is not "the backup"."""
    head = [term for term in topic if not term.preposition and term.phrase >= 0 and not is_slight(term)]
    return len(head) > 1 and any(term is head[-1] for term in own)
