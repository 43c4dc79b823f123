"""Reads a sentence as claims, and brings different ways of saying one thing into one form."""

from memhold.engine.contradictions.language import grammar
from memhold.engine.contradictions.language.claims import Claim, Role, Term
from memhold.engine.contradictions.language.clause_reader import CHOOSING, ClauseReader
from memhold.engine.contradictions.language.clauses import find_verb, split_clauses
from memhold.engine.contradictions.language.grammar import Part
from memhold.engine.contradictions.language.tokens import Token, tokenize


def read_claims(sentence: str, earlier_topic: list[Term]) -> list[Claim]:
    """`earlier_topic` is what "it" would mean. Questions and guesses claim nothing."""
    if sentence.endswith("?"):
        return []
    label, tokens, changed = _take_label(tokenize(sentence))
    claims = []
    for number, clause in enumerate(split_clauses(tokens)):
        if clause[0].lower in ("if", "unless") or any(token.part is Part.HEDGE for token in clause):
            continue
        claim = ClauseReader(clause).read()
        refers_back = clause[0].lower in grammar.BACK_REFERENCES and not any(t.lower == "to" for t in clause[2:4])
        points = clause[0].lower in grammar.POINTING and not any(token.lower == "to" for token in clause[2:5])
        if claim.agentless and points and not (refers_back and earlier_topic):
            continue  # about something that the note does not name; but "it is safe to…" stands alone
        if refers_back or (number and claim.agentless and clause[0].part is not Part.PRONOUN and not claim.past):
            claim.terms[:0] = earlier_topic
            claim.agentless = False
        else:
            if claim.agentless:
                _promote_object(claim)
            else:
                _put_post_first(claim)
            earlier_topic = claim.having(Role.TOPIC)
        claim.terms[:0] = label
        claim.changed |= changed
        claim.keys = {term.key for term in claim.terms}
        claims.append(claim)
    return claims


def _take_label(tokens: list[Token]) -> tuple[list[Term], list[Token], bool]:
    """Takes "billing:" or "Update:" off the front, but leaves "port: 8080" whole."""
    colon = next((at for at, token in enumerate(tokens[:5]) if token.lower == ":"), 0)
    if not colon:
        return [], tokens, False
    head, rest = tokens[:colon], tokens[colon + 1 :]
    if head[0].lower in grammar.CHANGE_LABELS and (colon == 1 or head[0].past):
        return [], rest, True
    if head[0].lower in grammar.EMPTY_LABELS and (colon == 1 or head[1].part is not Part.WORD):
        return [], rest, False
    if head[-1].lower in ("decision", "note", "notes") and find_verb(rest) is not None:
        return [], rest, False
    if head[0].part is Part.PRONOUN or (find_verb(rest) is None and not any(t.part is Part.COLON for t in rest)):
        return [], tokens, False
    content = (token for token in head if token.part in (Part.WORD, Part.VALUE))
    return [Term(token, token.key, Role.TOPIC, "", -1, token.part is Part.VALUE) for token in content], rest, False


def _promote_object(claim: Claim) -> None:
    """In "we keep sessions in Redis" the topic is the sessions, as it is in "sessions are kept in Redis"."""
    objects = claim.having(Role.OBJECT)
    if not objects or objects[0].preposition or (claim.verb and claim.verb.key in CHOOSING):
        return
    first = [term for term in objects if term.phrase == objects[0].phrase and term.token.part is Part.WORD]
    if len(first) < len(objects) or claim.rejected:
        for term in first:
            term.role = Role.TOPIC


def _put_post_first(claim: Claim) -> None:
    """Reads "Ada is the lead" as "the lead is Ada", and "Ada owns billing" as "billing is owned by Ada"."""
    holder = claim.having(Role.TOPIC)
    said = [term for term in claim.terms if term.role in (Role.VERB, Role.OBJECT)]
    if not said or len(holder) > 2 or any(term.preposition == "by" for term in said):
        return
    post = "post" in said[0].token.traits and not said[0].preposition and len(said) > 1
    named = all(term.token.name or term.token.part is Part.VALUE for term in holder)
    if claim.verb and claim.verb.lower in ("used", "preferred") and not claim.past and len(said) == 1:
        for term in holder:  # "Redis is used for caching" is "we use Redis for caching"
            term.role = Role.OBJECT
        claim.agentless = True
    elif (post or claim.identifies) and holder and (named or holder[-1].key in ("team", "squad", "group")):
        for term in claim.terms:
            if term.role is Role.TOPIC:
                term.role, term.label, term.preposition = Role.OBJECT, False, "by" if claim.verb else ""
            elif term.role is Role.OBJECT:
                term.role = Role.TOPIC
        claim.identifies = True
