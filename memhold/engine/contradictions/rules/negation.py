"""One claim denies what the other affirms, with a "not", an opposite, or a verb such as "stopped"."""

from memhold.engine.contradictions.language.claims import Claim, Role, Term
from memhold.engine.contradictions.rules.difference import ABOUT, Clash, has, is_event, is_value, shared_words
from memhold.engine.contradictions.rules.topic import bounded, names_a_part


def negation(affirmed: Claim, denied: Claim, extra: list[Term], lacking: list[Term]) -> Clash | None:
    """All that is denied must have been affirmed: "no deploys on Friday" leaves "deploys on Monday" standing."""
    shared = [term for term in shared_words(denied, affirmed) if term.phrase >= 0]
    if not shared or is_event(affirmed) or any(has(term, "selector") for term in extra + lacking):
        return None
    if any(has(term, "reversing") for term in extra + lacking) or bounded(lacking):
        return None
    if denied.past and not denied.changed and any(term.role is Role.VERB for term in extra):
        return None  # how things were, and what was done about it
    if any(term.token.opposite for term in affirmed.terms + denied.terms):
        # "Run manually by Ada", "run automatically by the pipeline": the opposites settle it, whoever does it.
        extra, lacking = ([term for term in own if term.preposition != "by"] for own in (extra, lacking))
    extra = [term for term in extra if not has(term, "permitting")]
    lacking = [term for term in lacking if not has(term, "permitting")]
    if lacking:
        if any(is_value(term) for term in lacking) or {term.role for term in lacking} & {term.role for term in extra}:
            return None
        if any(term.role in ABOUT for term in lacking) and any(term.role is not Role.OBJECT for term in extra):
            return None
        if extra and len(shared) <= len(lacking) + (0 if denied.changed else 2):
            return None
        if len(lacking) > len(shared) // 2 + denied.changed or names_a_part(denied.having(Role.TOPIC), lacking):
            return None
        if any(term.preposition in ("if", "when", "while") for term in lacking):
            return None  # an exception to the rule
    # "Review is optional" and "review takes two days" share only what they are about.
    says_the_same = any(term.role not in ABOUT for term in shared) or not extra or denied.agentless
    if not says_the_same and not denied.ended:
        return None
    topic = affirmed.having(Role.TOPIC)
    if not affirmed.agentless and denied.having(Role.TOPIC) and names_a_part(topic, extra):
        return None
    if all(term.role is Role.VERB for term in shared) and (extra or lacking):
        return None
    if denied.having(Role.TOPIC) and topic and not denied.ended and not any(t.key in denied.keys for t in topic):
        return None
    if len(shared) == 1 and len(extra) > 1 and not (shared[0].token.name or shared[0].token.category):
        return None
    return Clash("negation")
