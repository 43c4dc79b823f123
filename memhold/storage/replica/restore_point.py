"""Finds the commit that a rewind to some time should end with.

History is ordered by commit numbers, and a commit's time is only what the server's clock said. A rewind therefore
follows the numbers, and stops before the first commit that is dated after the chosen time.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from memhold.clock import iso
from memhold.errors import Invalid
from memhold.storage.replica import sealing
from memhold.storage.replica.entries import Entry, lineage
from memhold.storage.replica.errors import BadObject, CopyFault
from memhold.storage.replica.history import History

# Times that differ by less than this are not taken for a wrong clock.
CLOCK_SLACK_SECONDS = 5
_LATE_SECONDS = 600


@dataclass(frozen=True)
class RestorePoint:
    chain: list[Entry]
    through: int  # the last commit to replay, which may lie inside the chain's last segment
    warnings: list[str]


class _Step(NamedTuple):
    entry: Entry
    number: int
    at: float


def find(history: History, moment: float, now: float) -> RestorePoint:
    entries = history.entries(history.floor())
    if not entries:
        raise CopyFault(f"The bucket holds no copy of {history.name}.")
    horizon = now + CLOCK_SLACK_SECONDS  # a time after this is certainly wrong, and says nothing

    def first_after_moment(steps: Sequence[_Step]) -> int:
        return next((index for index, step in enumerate(steps) if moment < step.at <= horizon), len(steps))

    steps = [_Step(entry, entry.number, entry.at) for entry in lineage(entries)]
    # An entry's name has only its last commit's time, so the two entries around the moment are opened.
    stop = first_after_moment(steps)
    start = max(stop - 1, 0)
    steps[start : stop + 1] = [inner for step in steps[start : stop + 1] for inner in _commits_of(history, step)]
    stop = first_after_moment(steps)
    last = _last_well_dated(steps[:stop], horizon)
    if last is None:
        raise Invalid(f"The copies go back to {iso(entries[0].at)}. Choose that time or a later one.")
    end = steps[last]

    warnings = []
    if doubtful := [step for index, step in enumerate(steps) if last < index and (index < stop or step.at <= moment)]:
        warnings.append(
            f"The server's clock was wrong at some point: a change dated {iso(doubtful[0].at)} was made after changes "
            f"whose times disagree with that. The rewind follows the order of the changes, so it ends with the one of "
            f"{iso(end.at)}, and leaves out all that came later."
        )
    elif (arrived := history.arrival(end.entry)) and arrived > max(moment, end.entry.at) + _LATE_SECONDS:
        warnings.append(
            f"The last change kept is dated {iso(end.at)}, but reached the bucket only at {iso(arrived)}. Either the "
            "bucket was unreachable until then, or the server's clock was behind and the change is newer than it says."
        )
    return RestorePoint(history.chain(end.entry, entries), end.number, warnings)


def _commits_of(history: History, step: _Step) -> list[_Step]:
    entry = step.entry
    if entry.is_snapshot:
        return [step]
    try:
        commits = sealing.unpack_commits(entry.key, history.read(entry.key)[1])
    except BadObject:
        return [step]  # a rewind to before a damaged segment must still work
    # The last commit keeps the name's time, which is rounded as `backup list` shows it.
    return [*(_Step(entry, commit.number, commit.at) for commit in commits[:-1]), step]


def _last_well_dated(steps: Sequence[_Step], horizon: float) -> int | None:
    """A commit dated before its predecessors, or in the future, could have been made at any time after them."""
    latest, found = float("-inf"), None
    for index, step in enumerate(steps):
        if latest - CLOCK_SLACK_SECONDS <= step.at <= horizon:
            latest, found = max(latest, step.at), index
    return found
