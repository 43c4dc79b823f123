"""How memories fade, and how far fading and feedback may move one in a search.

Nothing is stored: a memory's strength follows from its type, age, uses and feedback whenever it is asked for.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from memhold.clock import DAY
from memhold.memory.types import TRAITS
from memhold.storage.interface import Tx
from memhold.storage.vault import ages
from memhold.storage.vault.ages import Age

_GAIN_PER_USE = 0.1
_LONGEST = 3.0
_LOSS_PER_COMPLAINT = 0.25
_SHORTEST = 0.5


@dataclass(frozen=True, slots=True)
class Prior:
    """What a search may know of a memory beside its match. Both are bounded, and the search weighs them lightly."""

    standing: float  # from 0 to 1: half its type's confidence, half its strength
    feedback: float  # between -1 and 1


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


def priors(tx: Tx, ids: Collection[int], now: float) -> dict[int, Prior]:
    found = {}
    for age in ages.of(tx, ids).values():
        confidence = 1.0 if age.exempt else TRAITS[age.content_type].confidence
        votes = age.helpful - age.complaints
        found[age.id] = Prior((confidence + strength(age, now)) / 2, votes / (abs(votes) + 1))
    return found


def fading_between(
    tx: Tx, namespaces: Sequence[str], span: tuple[float, float], now: float, limit: int
) -> tuple[int, list[tuple[float, int]]]:
    """The live memories that reach their half-life within `span`: how many, and the first ones' times and ids."""
    start, end = span
    lives = {name: traits.half_life_days * DAY for name, traits in TRAITS.items() if traits.half_life_days}
    cutoffs = {name: end - life * _SHORTEST for name, life in lives.items()}
    found = [
        (age.since + life, age.id)
        for age in ages.touched(tx, namespaces, cutoffs, now)
        if (life := half_life(age)) and start < age.since + life <= end
    ]
    total = len(found)
    for name, base in lives.items():
        count, oldest = ages.untouched(tx, namespaces, name, (start - base, end - base), now, limit)
        total += count
        found += [(occurred_at + base, memory_id) for occurred_at, memory_id in oldest]
    return total, sorted(found)[:limit]
