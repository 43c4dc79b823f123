"""When two claims cannot both be true.

A contradiction is a small difference in what is said (a value, a choice, a "not") with no difference in what it is
said about. In every rule, `old` and `new` are the terms that only the earlier and only the later claim has.
"""

from memhold.engine.contradictions.language.claims import Claim
from memhold.engine.contradictions.rules.choices import rejection, replaced_choice
from memhold.engine.contradictions.rules.difference import Clash, unmatched
from memhold.engine.contradictions.rules.negation import negation
from memhold.engine.contradictions.rules.values import changed_value


def clash(earlier: Claim, later: Claim) -> Clash | None:
    if earlier.keys.isdisjoint(later.keys) and not (earlier.rejected or later.rejected):
        return None
    if earlier.loose or later.loose:
        return None
    old, new = unmatched(earlier, later), unmatched(later, earlier)
    if any(term.label for term in old) and any(term.label for term in new):
        return None
    if earlier.negated != later.negated:
        return negation(earlier, later, old, new) if later.negated else negation(later, earlier, new, old)
    if earlier.negated or later.additive:
        return None
    return (
        rejection(earlier, later, old, new)
        or changed_value(earlier, later, old, new)
        or replaced_choice(earlier, later, old, new)
    )
