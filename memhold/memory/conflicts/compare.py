"""Compares stored memories with those most like them, and keeps what it finds."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from memhold.engine.contradictions.detector import READ_CHARACTERS, Contradiction, Note, contradictions
from memhold.engine.excerpts import excerpt
from memhold.errors import Unavailable
from memhold.memory.conflicts.neighbours import most_alike
from memhold.memory.core import views
from memhold.memory.core.services import Services
from memhold.storage.interface import Tx
from memhold.storage.vault import pairs
from memhold.storage.vault.pairs import Brief, Ids, Pair

_FIRST_PERSON = re.compile(r"\b(?:I|[Mm]y)\b")


class Effort(NamedTuple):
    candidates: int
    most_misses: int | None  # see `detector.contradictions`


# A save waits for its hints. Checks and the scan find the few conflicts that lie further down.
QUICK = Effort(5, 3)
THOROUGH = Effort(10, None)


@dataclass(frozen=True, slots=True)
class Finding:
    earlier: Brief
    later: Brief
    contradiction: Contradiction

    @property
    def ids(self) -> Ids:
        return min(self.earlier.id, self.later.id), max(self.earlier.id, self.later.id)

    @property
    def pair(self) -> Pair:
        return Pair.of(self.earlier, self.later, "conflict", self.contradiction.reason)


def briefs(tx: Tx, ids: Iterable[int], now: float) -> dict[int, Brief]:
    return pairs.briefs(tx, list(ids), READ_CHARACTERS, now)


def neighbours(
    services: Services, tenant_id: str, namespaces: Sequence[str], subject: Brief, effort: Effort
) -> list[int]:
    """Call it outside any transaction. One more than asked, since a memory is most like itself."""
    return most_alike(services, tenant_id, namespaces, f"{subject.title}\n{subject.opening}", effort.candidates + 1)


def comparable(namespace: str, readable: Sequence[str]) -> tuple[str, ...]:
    """The namespaces whose facts can be at odds with those of `namespace`. Two projects may each have their own."""
    own = _project(namespace)
    return tuple(name for name in readable if own is None or _project(name) in (None, own))


def _project(namespace: str) -> str | None:
    top, _, rest = namespace.partition("/")
    return rest.partition("/")[0] if top == "projects" else None


def findings(subject: Brief, others: Iterable[Brief], most_misses: int | None = None) -> list[Finding]:
    """Dismissed pairs are among them: see `undismissed`."""
    sides = [sorted((other, subject), key=_when) for other in others if other.id != subject.id]
    notes = {brief.id: Note(brief.opening, brief.title) for brief in {b.id: b for two in sides for b in two}.values()}
    clashes = contradictions([(notes[earlier.id], notes[later.id]) for earlier, later in sides], most_misses)
    found = [Finding(sides[n][0], sides[n][1], clash) for n, clash in clashes.items()]
    return [finding for finding in found if not _two_speakers(finding.earlier, finding.later, finding.contradiction)]


def found_or_reported(tx: Tx, subject: Brief, others: Sequence[Brief]) -> list[Finding]:
    """As `findings`, and also the pairs that a caller reported, each side by its passage on the other's subject."""
    found = findings(subject, others)
    settled = {finding.ids for finding in found}
    for other in others:
        pair = Pair.of(subject, other, "conflict")
        if pair[:2] not in settled and pairs.is_reported(tx, pair):
            earlier, later = sorted((other, subject), key=_when)
            passages = (_passage(earlier, later), _passage(later, earlier))
            found.append(Finding(earlier, later, Contradiction("reported", "", "", *passages)))
    return found


def _passage(side: Brief, other: Brief) -> str:
    return excerpt.for_query(side.opening, f"{other.title} {other.opening}", views.SNIPPET_LENGTH).text


def _when(brief: Brief) -> tuple[float, int]:
    return brief.occurred_at, brief.id


def _two_speakers(earlier: Brief, later: Brief, clash: Contradiction) -> bool:
    """Ada's "I like olives" and Ben's "I dislike olives" are both true."""
    sentences = (clash.earlier_sentence, clash.later_sentence)
    return earlier.speaker != later.speaker and all(map(_FIRST_PERSON.search, sentences))


def undismissed(tx: Tx, found: Iterable[Finding]) -> list[Finding]:
    return [finding for finding in found if not pairs.is_dismissed(tx, finding.ids)]


def keep(services: Services, tenant_id: str, found: Sequence[Finding]) -> None:
    """Lazily, and not at all on a full disk: the caller has its answer, and a check finds them again."""
    if found:
        with suppress(Unavailable), services.store.vault(tenant_id).write(lazy=True) as tx:
            pairs.record(tx, [finding.pair for finding in found])
