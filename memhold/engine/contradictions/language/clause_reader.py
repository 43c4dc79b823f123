"""Gives each word of one clause its role in a claim."""

from memhold.engine.contradictions.language import grammar
from memhold.engine.contradictions.language.claims import Claim, Role, Term
from memhold.engine.contradictions.language.clauses import find_verb, is_verb
from memhold.engine.contradictions.language.grammar import Part
from memhold.engine.contradictions.language.tokens import Token

CHOOSING = frozenset({"use", "prefer", "choos", "recommend"})  # keys, which are stems
_REPLACING = ("replac", "supersed", "swap")
_TIMES = ("duration", "date", "weekday", "time", "ordinal number")
_BREAKS = (Part.DETERMINER, Part.PRONOUN, Part.COMMA, Part.AND, Part.COLON, Part.AUXILIARY)


def _is_setting(tokens: list[Token], split: int) -> bool:
    """Tells a setting ("log level: debug") from talk ("Mel: thanks, Jo")."""
    if any(token.part is Part.VALUE for token in tokens[split : split + 3]):
        return True
    speaker = split == 1 and tokens[0].text.istitle() and not tokens[0].traits
    return not speaker and 0 < len(tokens) - split - 1 <= 3


class ClauseReader:
    """One pass over a clause, left to right."""

    def __init__(self, tokens: list[Token]) -> None:
        self.tokens = tokens
        self.claim = Claim()
        self.role = Role.TOPIC
        self.preposition = ""
        self.phrase = 0
        self.awaits_verb = False
        self.auxiliary = ""

    def read(self) -> Claim:
        tokens, claim = self.tokens, self.claim
        start = self._opening_phrase_end()
        found = find_verb(tokens[start:])
        verb_at = self._stand_in_for_verb(start) if found is None else start + found
        claim.loose = found is None and not _is_setting(tokens, verb_at)
        claim.indefinite = tokens[start].lower in grammar.INDEFINITE
        self.role = Role.SCOPE if start else Role.TOPIC
        for at, token in enumerate(tokens):
            if at == start:
                self._open(Role.TOPIC)
            if at == verb_at:
                claim.agentless = not claim.having(Role.TOPIC)
                self._open(Role.OBJECT)
                self.awaits_verb = found is not None
            if token.part in (Part.WORD, Part.VALUE):
                self._content(at, token, opening=at < start)
            else:
                self._function_word(at, token)
        if claim.verb and claim.verb.key in _REPLACING:
            self._settle_replacement()
        claim.rejected = claim.having(Role.REJECTED)
        if claim.rejected:
            claim.terms = [term for term in claim.terms if term.role is not Role.REJECTED]
        return claim

    def _opening_phrase_end(self) -> int:
        """The length of an opening such as "In the billing repo,"."""
        if self.tokens[0].part not in (Part.PREPOSITION, Part.CONDITION):
            return 0
        rest = list(enumerate(self.tokens))[2:-1]
        comma = next((at for at, token in rest if token.part is Part.COMMA), 0)
        starts = (
            at
            for at, token in rest
            if token.part in (Part.DETERMINER, Part.PRONOUN) and self.tokens[at - 1].part is not Part.PREPOSITION
        )
        return comma + 1 if comma else next(starts, 0)

    def _stand_in_for_verb(self, start: int) -> int:
        """Without a verb, the predicate starts at a colon or a value: "timeout = 30s", "standup at 9:30"."""
        for wanted in (Part.COLON, Part.VALUE):
            for at in range(start + 1, len(self.tokens)):
                if self.tokens[at].part is wanted and (wanted is Part.COLON or not self._is_label(at)):
                    return at
        return len(self.tokens)

    def _open(self, role: Role, preposition: str = "") -> None:
        self.role, self.preposition = role, preposition
        self.phrase += 1

    def _add(self, token: Token, role: Role, key: str = "", *, label: bool = False) -> None:
        self.claim.terms.append(Term(token, key or token.key, role, self.preposition, self.phrase, label))

    def _is_label(self, at: int) -> bool:
        token, before = self.tokens[at], self.tokens[at - 1]
        if token.category == "date":
            return at > 0 and before.part is Part.WORD  # a heading such as "standup 4 March"
        return at > 0 and token.category == "number" and "numbered" in before.traits

    def _content(self, at: int, token: Token, *, opening: bool) -> None:
        claim = self.claim
        if token.part is Part.VALUE:
            self.awaits_verb = False
            names_topic = self.role is Role.TOPIC and (self._is_label(at) or token.category in ("date", "weekday"))
            occasion = token.category == "occasion" or (opening and token.category in _TIMES)
            self._add(token, self.role, label=names_topic or occasion)
        elif self.awaits_verb and self._can_be_verb(token):
            self._verb(token)
        elif self.awaits_verb and token.lower.endswith("ly") and not token.opposite and at + 1 < len(self.tokens):
            self._add(token, Role.OBJECT)
        elif self.role is Role.OBJECT and token.key == "abov" and claim.verb and claim.verb.key == "prefer":
            self._open(Role.REJECTED)
        elif token.lower == "over" and at + 1 < len(self.tokens) and self.tokens[at + 1].part is not Part.VALUE:
            self._preposition("over", self.tokens[at + 1])
        else:
            self.awaits_verb = False
            # "Is private" denies "is public", but "the private API" denies nothing.
            denies = token.opposite and self.role is Role.OBJECT and not self.preposition and not self._before_noun(at)
            claim.negated ^= bool(denies)
            self._add(token, self.role, token.opposite if denies else "")

    def _before_noun(self, at: int) -> bool:
        return at + 1 < len(self.tokens) and self.tokens[at + 1].part is Part.WORD

    def _can_be_verb(self, token: Token) -> bool:
        if not self.auxiliary or self.auxiliary in grammar.MODALS:
            return True
        participle = (
            token.past
            or token.lower.endswith(("ing", "en", "pt", "lt", "wn", "orn"))
            or token.lower in ("set", "done", "sent")
        )
        return (
            not token.name
            and not token.lower.endswith("-based")
            and (participle or token.lower in ("run", "cut", "read", "put"))
        )

    def _verb(self, token: Token) -> None:
        claim = self.claim
        # "Is signed" describes how things stand; "signed" and "was signed" report an event.
        claim.past |= token.past and self.auxiliary in ("", "has", "have", "been")
        self.awaits_verb = False
        directed = token.key in _REPLACING or any(other.lower in ("to", "from") for other in self.tokens)
        if "changing" in token.traits and directed and (claim.past or token.key == "replac" or self._is_active(token)):
            claim.changed = True
        elif "ending" in token.traits and (token.past or claim.past or token.lower in ("stop", "dropping")):
            claim.negated ^= True
            claim.ended = claim.changed = True
        elif "avoiding" in token.traits and claim.agentless:
            claim.negated ^= True
        elif token.lower in ("close", "closes"):
            self._add(token, Role.VERB, "end")  # "closes on Friday" does not deny "opens on Monday"
        else:
            claim.negated ^= bool(token.opposite)
            claim.changed |= claim.past and "enabl" in (token.key, token.opposite)
            self._add(token, Role.VERB, token.opposite)
        claim.verb = token
        self.phrase += 1

    def _is_active(self, verb: Token) -> bool:
        return self.auxiliary in ("", "will") or verb.lower.endswith("ing")

    def _function_word(self, at: int, token: Token) -> None:
        claim, part = self.claim, token.part
        following = self.tokens[at + 1] if at + 1 < len(self.tokens) else token
        if part is Part.PREPOSITION:
            self._preposition(token.lower, following)
        elif part is Part.AUXILIARY and self.awaits_verb:
            self.auxiliary = token.lower
            claim.possible |= token.lower in ("can", "may")
            claim.past |= token.lower in grammar.PAST_AUXILIARIES
            claim.identifies = following.lower in ("the", "our", "my") and token.lower in ("is", "are")
        elif part is Part.NEGATION:
            if self.role is Role.OBJECT and self.tokens[at - 1].part in (Part.COMMA, Part.AND):
                self._open(Role.REJECTED)
            elif self.role in (Role.TOPIC, Role.OBJECT):
                claim.negated ^= True
            else:
                self._add(token, self.role)
        elif part is Part.CONDITION:
            self.awaits_verb = False
            # "Expires after an hour" gives the value; "runs after the backup" gives a condition.
            if following.category in _TIMES and token.lower in ("after", "until") and self.role is Role.OBJECT:
                self._open(Role.OBJECT, token.lower)
            else:
                self._open(Role.TOPIC if self.role is Role.TOPIC else Role.SCOPE, token.lower)
                if "reversing" in token.traits:
                    self._add(token, self.role)
        elif part is Part.INSTEAD:
            self._open(Role.REJECTED)
        elif part is Part.CHANGE:
            claim.changed = True
        elif part is Part.ALSO:
            claim.additive = True
        elif token.text == "A" and at and "numbered" in self.tokens[at - 1].traits:
            self._add(token, self.role, label=True)
        elif part in _BREAKS and part is not Part.PRONOUN:
            self.awaits_verb = False

    def _preposition(self, word: str, following: Token) -> None:
        claim = self.claim
        self.awaits_verb = False
        if word == "of":
            return
        if self.role is Role.TOPIC:
            self._open(Role.TOPIC, word)
        elif word == "from" and claim.changed and claim.verb and "changing" in claim.verb.traits:
            self._open(Role.REJECTED, word)
        elif word == "to" and self.role is Role.REJECTED:
            self._open(Role.OBJECT, word)
        elif word == "to" and claim.verb and claim.verb.traits & {"permitting"} and is_verb(following):
            self._open(Role.OBJECT)
        elif self._opens_purpose(word, following):
            self._open(Role.SCOPE, word)
        else:
            self._open(Role.SCOPE if self.role in (Role.SCOPE, Role.REJECTED) else Role.OBJECT, word)

    def _opens_purpose(self, word: str, following: Token) -> bool:
        """Whether a job follows: "for billing", "as the cache", "to build the docs"."""
        verb = self.claim.verb
        if word == "to":
            return verb is not None and is_verb(following) and not following.name and not self.claim.changed
        if word == "as":
            return verb is not None and verb.key in CHOOSING
        return word == "for" and following.category not in _TIMES

    def _settle_replacement(self) -> None:
        """Marks the old thing in "replaced A with B", "A was replaced by B" and "B replaces A"."""
        claim = self.claim
        names_new = any(term.preposition in ("with", "by") for term in claim.having(Role.OBJECT))
        for term in claim.terms:
            if term.role is Role.TOPIC and not term.preposition:
                term.role = Role.REJECTED if names_new or self.auxiliary in ("was", "been") else Role.OBJECT
            elif term.role is Role.OBJECT and not term.preposition:
                term.role = Role.REJECTED
            elif term.role is Role.OBJECT and term.preposition not in ("with", "by"):
                term.role = Role.SCOPE
