"""What is stored about a memory for search, worked out from its text without the model."""

import hashlib
import re
from enum import IntFlag

from memhold.engine import analyzer
from memhold.engine.index import passages
from memhold.pacing import give_way
from memhold.storage.records import Memory
from memhold.storage.vault.search import Passage
from memhold.text.titles import shown_title

# Marked terms share the postings of ordinary ones, which never start with an underscore.
SUBJECT = "_s"
HEADING = "_h"

_LABEL = re.compile(r"\W{0,3}(\w[\w.@/-]{0,30}(?: \w[\w.-]{0,20}){0,2})(?:\**:\**\s|\] |：)")
_TIME_WORDS = re.compile(
    r"\b(?:yesterday|today|tomorrow|tonight|ago|recently|(?:mon|tues|wednes|thurs|fri|satur|sun)day|(?:19|20)\d\d"
    r"|(?:last|next|this) (?:week|month|quarter|year|night|weekend|spring|summer|autumn|fall|winter)|\d\d?:\d\d)\b",
    re.IGNORECASE,
)


class Trait(IntFlag):
    CODE = 1
    ASKS = 2
    TELLS_TIME = 4


def passages_of(memory: Memory) -> list[Passage]:
    title = memory.title
    heading = analyzer.terms(" ".join([title, *memory.tags]))
    label = _LABEL.match(memory.content) or _LABEL.match(title)
    subjects = analyzer.terms(label[1]) if label else []
    writer = analyzer.terms(memory.author.name.partition("-")[0])  # agents are named USER-CLIENT
    marked = [HEADING + term for term in heading + writer if term not in analyzer.STOP_WORDS]
    marked += [SUBJECT + term for term in subjects if term not in analyzer.STOP_WORDS]
    marked = list(dict.fromkeys(marked))
    found: list[Passage] = []
    for start, stop in passages.split(memory.content):
        give_way()
        text = memory.content[start:stop]
        terms = heading + analyzer.terms(text)
        digest = hashlib.sha256(text_for_model(memory, start, stop).encode()).digest()[:8]
        stored = [*terms, *marked] if found else [*terms, *marked, title_term(shown_title(title, memory.content))]
        found.append(Passage(start, stop, len(terms), _traits(text), digest, " ".join(stored)))
    return found


def text_for_model(memory: Memory, start: int, stop: int) -> str:
    """Only the first passage carries the title: elsewhere it would make all of a memory's passages look alike."""
    text = memory.content[start:stop]
    return text if start or text.startswith(memory.title) else f"{memory.title}\n{text}"


def title_term(title: str) -> str:
    """One term for a whole title, whatever its case, accents and punctuation."""
    plain = " ".join(re.findall(r"\w+", analyzer.fold(title))) or title
    return "_t" + hashlib.sha256(plain.encode()).hexdigest()[:12]


def _traits(text: str) -> int:
    code = passages.is_code(text)
    asks = not code and ("?" in text or "？" in text)
    return Trait.CODE.value * code + Trait.ASKS.value * asks + Trait.TELLS_TIME.value * bool(_TIME_WORDS.search(text))
