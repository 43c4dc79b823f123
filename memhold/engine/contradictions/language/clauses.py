"""Finds the clauses of a sentence and the verb of a clause, without a tagger."""

from memhold.engine.contradictions.language.grammar import Part
from memhold.engine.contradictions.language.tokens import Token

_OPENS_OBJECT = (Part.PREPOSITION, Part.DETERMINER, Part.VALUE, Part.CONDITION)
_BEFORE_NOUN = (Part.PREPOSITION, Part.DETERMINER, Part.CONDITION)
_ADVERBS = (Part.NOISE, Part.CHANGE, Part.NEGATION, Part.ALSO)
_ORDERS = frozenset({"use", "prefer", "avoid", "keep", "put", "stop"})


def split_clauses(tokens: list[Token]) -> list[list[Token]]:
    clauses = []
    start = 0
    for at, token in enumerate(tokens):
        if token.part is Part.JOINT or (
            token.part in (Part.AND, Part.COMMA, Part.COLON) and _parts_clauses(tokens, start, at)
        ):
            clauses.append(tokens[start:at])
            start = at + 1
    clauses.append(tokens[start:])
    return [clause for clause in clauses if clause]


def _parts_clauses(tokens: list[Token], start: int, at: int) -> bool:
    """Whether the "and", comma or colon at `at` has a clause on each side, and not the items of a list."""
    left, right = tokens[start:at], tokens[at + 1 :]
    if len(left) < 2 or len(right) < 2 or left[0].part in (Part.PREPOSITION, Part.CONDITION):
        return False
    if tokens[at].part is Part.COMMA and (right[0].lower == "not" or right[0].part is Part.INSTEAD):
        return False
    if find_verb(left) is None:
        return False
    if right[0].part in (Part.PRONOUN, Part.AUXILIARY, Part.NEGATION, Part.AND) or right[0].lower == "as":
        return True
    if right[0].part is Part.WORD and is_verb(right[0]) and right[1].part in _OPENS_OBJECT:
        return True
    verb = find_verb(right[:6])
    return verb is not None and (right[verb].part is Part.AUXILIARY or "verb" in right[verb].traits or verb > 0)


def is_verb(token: Token) -> bool:
    return "verb" in token.traits or "verb or noun" in token.traits


def find_verb(tokens: list[Token]) -> int | None:
    """Where the predicate starts: at the first auxiliary, or else at the word most like a finite verb."""
    best, best_score = None, 1.0
    previous: Token | None = None
    qualified = False  # in "copies of the index run", the word before the verb is not its subject
    for at, token in enumerate(tokens):
        part = token.part
        if part is Part.AUXILIARY:
            return at if best is None or best_score < 5 else best
        if part is Part.CONDITION and best is not None:
            break
        if part is Part.WORD:
            following = tokens[at + 1] if at + 1 < len(tokens) else None
            if following and following.part is Part.COLON:
                score = 0.0
            elif previous is None:
                score = _opening_score(token, following, ordered=at > 0)
            elif previous.part is Part.PRONOUN:
                return at if best is None else best
            else:
                score = _score(previous, token, following, after_subject=not qualified)
            if score > best_score:
                best, best_score = at, score
        qualified |= part is Part.PREPOSITION
        if part not in _ADVERBS:
            previous = token
    return best


def _opening_score(token: Token, following: Token | None, *, ordered: bool) -> float:
    """An order ("Run the tests") or a log line ("Fixed the build") has its verb first."""
    if following is None or token.lower.endswith("ing"):
        return 0
    if following.part is Part.DETERMINER or (token.lower in _ORDERS and following.lower != "of"):
        return 6
    if token.lower.endswith("s") and not token.lower.endswith("ss"):
        return 2.5 if "verb" in token.traits else 0
    if ordered and not token.past:
        return 4.5
    if token.past:
        return 4.5 if is_verb(token) else 2.5
    return 3.5 if "verb" in token.traits else 1.5 if is_verb(token) and following.part is not Part.VALUE else 0


def _score(previous: Token, token: Token, following: Token | None, *, after_subject: bool) -> float:
    if previous.part in _BEFORE_NOUN or token.name or token.lower.endswith("ing") or previous.text.endswith("'s"):
        return 0
    score = 3.0 if "verb" in token.traits else 1.5 if "verb or noun" in token.traits else 0
    plural_subject = previous.lower.endswith("s") and not previous.name
    singular_verb = token.lower.endswith("s") and not token.lower.endswith("ss")
    if token.past or singular_verb != plural_subject or (previous.name and previous.lower.endswith("s")):
        score += 1
    elif not singular_verb and after_subject:
        score -= 1.5
    if following is None:
        return score - 0.5
    if following.lower == "of" or following.part is Part.AUXILIARY:
        return score - 2
    if following.part in _OPENS_OBJECT or following.name:
        score += 0.5 if following.lower == "for" else 1
    return score
