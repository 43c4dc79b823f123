"""Picks decisions, preferences, corrections and fixes out of English conversation, by rule.

A wrong memory misleads every later conversation, while a missed one can still be saved by hand. So a sentence needs
an explicit cue, must make sense by itself, and is dropped at any sign of doubt. The rules find little in real
conversations, and are a fallback: `asking` has the agent write.
"""

from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from memhold.client.hooks import cues
from memhold.client.hooks.echoes import content_words
from memhold.client.hooks.prose import sentences, unquoted

_MAX_SENTENCE = 400
_PASTED_SENTENCES = 15
_EXPLANATIONS = ("It ", "It's ", "They ", "Because ", "Otherwise ", "The reason ")


class Capture(NamedTuple):
    kind: str
    text: str
    by_model: bool = False
    title: str = ""


def from_user(text: str, previous_reply: str = "") -> Iterator[Capture]:
    """What a person's message settles. `previous_reply` is what they are answering."""
    said = list(takewhile(lambda line: not (line.endswith(":") and cues.material(line.lower())), sentences(text)))
    if said and cues.acceptance(said[0].lower()) and (proposal := _proposal(previous_reply)):
        yield Capture("decision", proposal, by_model=True)
    pasted = len(said) > _PASTED_SENTENCES
    objecting = False
    for sentence, following in zip(said, [*said[1:], ""], strict=False):
        sentence = _after(cues.filler, sentence)
        statement = _after(cues.objection, sentence + " ").strip()
        kind = _kind(statement, objecting=objecting or statement != sentence, pasted=pasted)
        objecting = statement != sentence and not statement  # "No." stands alone, and the correction follows it
        if kind and not cues.retraction(following.lower()):
            yield Capture(kind, _tidy(f"{statement} {following}" if _explains(following) else statement))


def from_assistant(text: str) -> Iterator[Capture]:
    """Only finished work counts: a cause together with its remedy, or a choice together with what it beat."""
    said = [sentence for sentence in sentences(text) if len(sentence) <= _MAX_SENTENCE]
    wants_fix = True
    for index, sentence in enumerate(said):
        plain = unquoted(sentence).lower()
        if cues.model_decision(plain) or (cues.model_choice(plain) and _names_something(sentence)):
            if _is_firm(plain) and len(content_words(sentence)) >= 3:
                yield Capture("decision", _tidy(sentence.partition(", so I")[0]), by_model=True)
        elif wants_fix and cues.cause(plain) and _is_firm(plain) and not cues.slip(plain):
            remedy = next((later for later in said[index : index + 4] if _is_remedy(later)), None)
            account = sentence if remedy == sentence else f"{sentence} {remedy}"
            if remedy and len(content_words(account)) >= 7 and not cues.unconfirmed(text.lower()):
                wants_fix = False
                yield Capture("fix", _tidy(account), by_model=True)


def forbids(text: str) -> bool:
    return bool(cues.prohibition(text.lower()))


def is_personal(capture: Capture) -> bool:
    """True for a preference that says that it holds in every project. Any other belongs where it was stated."""
    return capture.kind == "preference" and bool(cues.every_project(capture.text.lower()))


def _kind(sentence: str, *, objecting: bool, pasted: bool) -> str | None:
    if len(sentence) > _MAX_SENTENCE or len(content_words(sentence)) < 2:
        return None
    plain = unquoted(sentence).lower()
    kind = _stated_kind(plain)
    # A specification or a document is full of rules that are not the author's own.
    if kind is None and not pasted:
        kind = _implied_kind(sentence, plain, objecting=objecting)
        if kind and cues.at_hand(plain):
            return None
    return kind if kind and _is_firm(plain) and not cues.passing(plain) else None


def _stated_kind(plain: str) -> str | None:
    if cue := cues.settled(plain):
        what = plain[cue.end() :]
        return "decision" if what[:1] not in ("", ",", ".") and not _points(what) else None
    return "preference" if cues.standing(plain) else None


def _implied_kind(sentence: str, plain: str, *, objecting: bool) -> str | None:
    if cue := cues.chosen(plain):
        what = plain[cue.end() :]
        # "Let's use" mostly steers the next step. A decision has two of a name, a purpose and a reason.
        signs = (_names_something(sentence[cue.end() :]), cues.purpose(what), cues.reasoned(what))
        lasts = sum(map(bool, signs)) >= 2 or cues.everywhere(what)
        return "decision" if lasts and not _points(what) else None
    if objecting and cues.lasting(plain) and not _points(plain):
        return "correction"
    if cues.team_rule(plain):
        return "decision"
    if (cue := cues.habit(plain)) and not _points(plain[cue.end() :]) and not cues.feature(plain):
        return "preference"
    return None


def _proposal(reply: str) -> str | None:
    """The one recommendation in a reply. With two, a bare "yes" does not say which was meant."""
    said = sentences(reply)
    found = [(index, cue) for index, sentence in enumerate(said) if (cue := cues.recommendation(sentence.lower()))]
    if len(found) != 1:
        return None
    index, cue = found[0]
    what = said[index][cue.end() :]
    if len(content_words(what)) < 4 or len(what) > _MAX_SENTENCE or cues.errand(what.lower()) or _points(what.lower()):
        return None
    reason = "".join(sentence for sentence in said[index + 1 : index + 2] if _explains(sentence))
    return f"Agreed: {what} {reason}".strip()


def _is_firm(plain: str) -> bool:
    return not cues.doubt(plain) and not cues.hearsay(plain)


def _is_remedy(sentence: str) -> bool:
    plain = unquoted(sentence).lower()
    return bool(cues.remedy(plain)) and not cues.unfinished(plain) and not cues.doubt(plain)


def _points(text: str) -> bool:
    """True for "that one" and the like, which mean nothing outside the conversation."""
    # In "decided that refunds need approval", "that" starts a clause.
    starts_clause = text.startswith(" that ") and len(text.split()) > 4 and not text.startswith(" that one")
    return bool(cues.pointing(text.removeprefix(" that") if starts_clause else text))


def _explains(sentence: str) -> bool:
    return sentence.startswith(_EXPLANATIONS) and "?" not in sentence


def _names_something(text: str) -> bool:
    """A product, as in "Let's use Vitest", as opposed to a detail of the work at hand."""
    words = [word for word in text.split()[:9] if word.partition("'")[0] not in ("I", "We")]
    return any(word[0].isupper() or word[0] == "`" for word in words)


def _after(cue: cues.Cue, sentence: str) -> str:
    match = cue(sentence.lower())
    return sentence[match.end() :] if match else sentence


def _tidy(text: str) -> str:
    first = text.split(" ", 1)[0].rstrip(":,").replace("'", "")
    return text[0].upper() + text[1:] if first.isalpha() and first.islower() else text
