"""Tells a caller that what it saved will be of little use later. Nothing is refused. The wording rules are English."""

import re
from collections.abc import Collection, Sequence

from memhold.engine import analyzer
from memhold.storage.vault.pairs import Brief

# A longer text has room to explain itself.
_SHORT = 300
_SAME_WORDS = 0.75
_LEAST_WORDS = 4

_POINTER = r"(?:this|that|these|those)"
_VAGUE = r"(?:one|way|approach|option|idea|plan|fix|change|bug|issue|problem|error|solution|file|function|test)s?"
_OPENS_WITH_POINTER = re.compile(
    rf"\W*(?:(?:{_POINTER}|they)(?:'s|'re| {_VAGUE}\b| (?:is|was|are|were|has|have|does|did|will|should|must|can"
    r"|works?|fix(?:es|ed)?|fails?|breaks?|broke|happens|means|causes|needs|\w+ed|\w+n't)\b)"
    r"|it (?:works|worked|fails|failed|broke|breaks|was caused|is fixed|doesn't|didn't)\b)",
    re.IGNORECASE,
)
_POINTS_IN_FIRST_CLAUSE = re.compile(
    rf"[^.:;,\n]{{0,40}}?\b(?:(?:use|do|did|try|avoid|with|fixed|like|prefers?|chose|remember|keep) {_POINTER}"
    rf"(?: {_VAGUE})?(?= *(?:[.,!]|$)| (?:instead|again|from now|because|for|by|in|when)\b)"
    r"|(?:option [a-d1-4]|the (?:first|second|third|other|latter|former) (?:option|approach|one))(?= *(?:[.!]|$)))",
    re.IGNORECASE,
)
_POINTS_BACK = re.compile(
    r"\bthe above\b|\b(?:see|as|described|mentioned|shown|discussed|listed) above\b(?! \d)"
    rf"|\bthe {_VAGUE} above\b(?! \d)|\b(?:as|what) (?:we |I )?(?:just )?discussed(?= *(?:[.,]|$)| earlier)"
    r"|\b(?:my|your|the) (?:previous|last) (?:message|reply|answer)\b",
    re.IGNORECASE,
)
_PASSING = re.compile(
    r"^\W*(?:(?:I'm|I am|we're|we are) (?:now |still |currently )?(?:about to|working on|looking into|waiting|running"
    r"|debugging|investigating)|(?:currently|still|now) (?:\w+ing)\b|(?:working on|waiting (?:for|on)|about to)\b"
    r"|(?:I |we )?just (?:pushed|ran|committed|merged|started|finished|deployed)\b|wip\b|(?:all )?done\W*$)"
    r"|^\W*(?:all |the )?(?:\d+ )?(?:unit |integration )?(?:tests?|build|ci|lint|checks|pipeline) (?:(?:is|are) )?"
    r"(?:now |still |currently |all )?(?:pass(?:es|ing|ed)?|failing|green|red|running)(?= *(?:[.,!;]|$)| (?:now|again"
    r"|and|after)\b)|\b(?:right now|at the moment|in progress\W*$)",
    re.IGNORECASE,
)
_GIVES_REASON = re.compile(r"\b(?:because|since|so that|caused by|due to)\b", re.IGNORECASE)


def wording_warnings(title: str, content: str, *, meant_to_pass: bool) -> list[str]:
    """`meant_to_pass` is for a handoff, or a memory that expires. A title may supply what the text leaves out."""
    if len(content) > _SHORT:
        return []
    text, warnings = content.strip().replace("’", "'"), []
    pointer = _POINTS_BACK.search(text)
    if pointer or (not title and (_OPENS_WITH_POINTER.match(text) or _POINTS_IN_FIRST_CLAUSE.match(text))):
        warnings.append(
            'It leans on words such as "this" or "the above", and its readers will not have this conversation. '
            "Name what it is about, with memory_update."
        )
    if not meant_to_pass and _PASSING.search(text) and not _GIVES_REASON.search(text):
        warnings.append(
            "It reads like a passing status, which will mislead once it is out of date. "
            "Give it `expires_at` with memory_update, or use team_board or a handoff for such news."
        )
    return warnings


def repeat_warnings(subject: Brief, others: Sequence[Brief], at_odds: Collection[int]) -> list[str]:
    """For the first of `others` that has nearly the same words. Those `at_odds` with it are reported as conflicts."""
    for other in others:
        if other.id not in at_odds and _worth_reading(subject, other) and _nearly_same(_words(subject), _words(other)):
            return [
                f"It nearly repeats #{other.id} in {other.namespace}. If they are one fact, "
                f"bring #{other.id} up to date with memory_update, and forget #{subject.id}."
            ]
    return []


def _worth_reading(one: Brief, other: Brief) -> bool:
    """A rough look, since every save waits for this. Text in other scripts may have no spaces to split at."""
    if min(one.size, other.size) < max(one.size, other.size) / 2:
        return False
    ours, theirs = set(one.opening.lower().split()), set(other.opening.lower().split())
    is_unspaced = one.size > 2 * len(one.opening)
    return is_unspaced or len(ours & theirs) >= 0.4 * min(len(ours), len(theirs))


def _words(brief: Brief) -> set[str]:
    return set(analyzer.terms(brief.opening)) - analyzer.STOP_WORDS


def _nearly_same(ours: set[str], theirs: set[str]) -> bool:
    if len(ours & theirs) < max(_LEAST_WORDS, _SAME_WORDS * len(ours | theirs)):
        return False
    # Where each has a number that the other lacks, they are about two things, as two invoices are.
    return not all(any(not word.isalpha() for word in own) for own in (ours - theirs, theirs - ours))
