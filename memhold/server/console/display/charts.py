"""Stacked bars, in percent of the plot, so that the chart fits any width and its lettering keeps its size."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import count

COLOURS = 8
_LABELS = 5
_FILLED = 0.72


@dataclass(frozen=True)
class Series:
    name: str
    colour: str
    counts: Sequence[int]
    pooled: bool = False


@dataclass(frozen=True)
class Bar:
    x: float
    y: float
    height: float
    colour: str
    tip: str


@dataclass(frozen=True)
class Chart:
    """`rules` and `labels` pair a position with its text: the scale from the top, and some of the periods."""

    periods: list[str]
    series: list[Series]
    bars: list[Bar]
    bar_width: float
    rules: list[tuple[float, int]]
    labels: list[tuple[float, str]]


def stacked(days: Sequence[str], counts: Mapping[str, Sequence[int]], *, coloured_by_name: bool = False) -> Chart:
    """`counts` come busiest first; those beyond the palette are pooled. A type has the same colour on every page."""
    periods = [f"{(day := date.fromisoformat(text)).day} {day:%b}" for text in days]
    names = list(counts)
    own = names if len(names) <= COLOURS else names[: COLOURS - 1]
    series = [Series(n, n if coloured_by_name else f"series{k}", counts[n]) for k, n in enumerate(own)]
    if rest := [counts[name] for name in names[len(own) :]]:
        series.append(Series(f"{len(rest)} others", "note", list(map(sum, zip(*rest, strict=True))), pooled=True))
    totals = [sum(one.counts[k] for one in series) for k in range(len(periods))]
    step = _step(max(totals))
    top = step * max(1, -(-max(totals) // step))
    slot = 100 / len(periods)
    bars = []
    for k, period in enumerate(periods):
        x, below = round(slot * (k + (1 - _FILLED) / 2), 2), 0
        for one in series:
            if number := one.counts[k]:
                below += number
                y, height = round(100 - 100 * below / top, 2), round(100 * number / top, 2)
                bars.append(Bar(x, y, height, one.colour, f"{period}: {number:,} · {one.name}"))
    every = -(-len(periods) // _LABELS)
    return Chart(
        periods,
        series,
        bars,
        round(slot * _FILLED, 2),
        [(round(100 - 100 * value / top, 2), value) for value in range(0, top + 1, step)],
        [(round(slot * (k + 0.5), 2), periods[k]) for k in range(every // 2, len(periods), every)],
    )


def _step(highest: int) -> int:
    """The smallest round number that reaches `highest` in four steps."""
    steps = (digit * 10**power for power in count() for digit in (1, 2, 5))
    return int(next(step for step in steps if 4 * step >= highest))
