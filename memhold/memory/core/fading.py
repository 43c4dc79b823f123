"""How memories fade, and how far fading and feedback may move one in a search.

Nothing is stored: a memory's strength follows from its type, age, uses and feedback whenever it is asked for.
"""

from collections.abc import Sequence

from memhold.clock import DAY, iso
from memhold.schemas.content_types import TRAITS
from memhold.schemas.upkeep import Fading
from memhold.storage.interface import Tx
from memhold.storage.records import Memory
from memhold.storage.vault import ages
from memhold.storage.vault.ages import Age

_GAIN_PER_USE = 0.1
_LONGEST = 3.0
_LOSS_PER_COMPLAINT = 0.25
_SHORTEST = 0.5
_RECENT_DAYS = 180
_END_OF_TIME = 253_402_300_799  # of the year 9999, the last that can be spelled

Span = tuple[float, float]  # after the first moment, and up to the second


def half_life(age: Age) -> float | None:
    """In seconds. None for a memory that never fades."""
    days = TRAITS[age.content_type].half_life_days
    if days is None or age.exempt:
        return None
    use = min(_LONGEST, 1 + _GAIN_PER_USE * (age.reads + age.helpful))
    doubt = max(_SHORTEST, 1 - _LOSS_PER_COMPLAINT * max(0, age.complaints - age.helpful))
    return days * DAY * use * doubt


def strength(age: Age, now: float) -> float:
    """1 when new, and a half once the memory has faded. It falls by whole days, so scores hold still between calls."""
    life = half_life(age)
    return 1.0 if life is None else float(0.5 ** (max(0.0, now - age.since) // DAY * DAY / life))


def standings(tx: Tx, found: Sequence[Memory], now: float) -> dict[int, float]:
    """What settles near ties in a search: 0 to 1 for type, strength and recency, and less than 1 either way for votes.

    Recency counts beside strength so that, of two decisions, the newer comes first although neither fades.
    """
    aged = ages.of(tx, [memory.id for memory in found])
    standing = {}
    for memory in found:
        age = aged[memory.id]
        confidence = 1.0 if memory.pinned else TRAITS[memory.content_type].confidence
        recency = 0.5 ** (max(0.0, now - memory.occurred_at) // DAY / _RECENT_DAYS)
        votes = age.helpful - age.complaints
        standing[memory.id] = confidence / 2 + (strength(age, now) + recency) / 4 + votes / (abs(votes) + 1)
    return standing


def condition(tx: Tx, memory_id: int, now: float) -> Fading:
    """How far one memory has faded."""
    age = ages.of(tx, [memory_id])[memory_id]
    life = half_life(age)
    return Fading(
        strength=round(strength(age, now), 2),
        half_life_days=life and round(life / DAY, 1),
        fades_at=iso(age.since + life) if life and age.since + life < _END_OF_TIME else None,
    )


def fading_between(
    tx: Tx, namespaces: Sequence[str], span: Span, now: float, limit: int
) -> tuple[int, list[tuple[float, int]]]:
    """The live memories that reach their half-life within `span`: how many, and the first ones' times and ids."""
    unused_count, unused = never_used(tx, namespaces, span, now, limit + 1, counted=True)
    others = used(tx, namespaces, span, now)
    return unused_count + len(others), sorted(unused + others)[:limit]


def never_used(
    tx: Tx, namespaces: Sequence[str], span: Span, now: float, limit: int, *, counted: bool, only: str | None = None
) -> tuple[int, list[tuple[float, int]]]:
    """Those of `fading_between` that fade by age alone, and so can be read from an index: `limit` of each type."""
    total, found = 0, []
    for name, base in _half_lives(only).items():
        count, oldest = ages.untouched(
            tx, namespaces, name, (span[0] - base, span[1] - base), now, limit, counted=counted
        )
        total += count
        found += [(occurred_at + base, memory_id) for occurred_at, memory_id in oldest]
    return total, found


def used(tx: Tx, namespaces: Sequence[str], span: Span, now: float, only: str | None = None) -> list[tuple[float, int]]:
    """The rest of `fading_between`: those that were read, judged or changed."""
    start, end = span
    cutoffs = {name: end - life * _SHORTEST for name, life in _half_lives(only).items()}
    return [
        (age.since + life, age.id)
        for age in ages.touched(tx, namespaces, cutoffs, now)
        if (life := half_life(age)) and start < age.since + life <= end
    ]


def _half_lives(only: str | None) -> dict[str, float]:
    """In seconds, for each type that fades, or for `only` that one."""
    return {name: t.half_life_days * DAY for name, t in TRAITS.items() if t.half_life_days and only in (None, name)}
