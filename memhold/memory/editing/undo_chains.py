"""Adjusts an undo's steps so that each fact is left with one current version.

Reverting each memory alone is right only if nobody else has touched its chain. Otherwise it could leave two memories
that supersede each other, two current versions, or none.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from functools import cache
from itertools import pairwise, takewhile

from memhold.auth.access import Level
from memhold.auth.principals import Principal
from memhold.memory.editing.undo_steps import Step, Target
from memhold.storage.interface import Tx
from memhold.storage.vault import chains
from memhold.storage.vault.chains import Node

_SUPERSESSION = {"superseded_by", "valid_until"}


class _Ends:
    """Finds the last memory of a chain, and remembers it for every memory on the way."""

    def __init__(self, node: Callable[[int | None], Node | None]) -> None:
        self._node = node
        self.known: dict[int, Node] = {}

    def of(self, start: Node) -> Node:
        """Its `superseded_by` is set if the chain is a cycle, or leads to a memory that is erased or hidden."""
        path, node = {start.id}, start
        while node.id not in self.known and (later := self._node(node.superseded_by)) and later.id not in path:
            path.add(later.id)
            node = later
        end = self.known.get(node.id, node)
        self.known |= dict.fromkeys(path, end)
        return end

    def stands(self, start: Node) -> bool:
        end = self.of(start)
        return end.superseded_by is None and end.state != "forgotten"


class ChainRepair:
    """Changes `steps`, and adds to them. A memory that the caller may not read counts as erased."""

    def __init__(self, tx: Tx, principal: Principal, target: Target, steps: dict[int, Step]) -> None:
        self._tx, self._principal, self._target, self._steps = tx, principal, target, steps
        self._history = cache(self._readable_history)
        self._before = cache(self._readable)
        self._ends_before, self._ends = _Ends(self._before), _Ends(self._after)

    def run(self) -> None:
        self.break_cycles(list(self._steps))
        for step in list(self._steps.values()):
            self._follow_later_correction(step)
        self.break_cycles(list(self._steps))
        self._revive_dead_ends()
        for step in list(self._steps.values()):
            for node, since in self._doubtful(step):
                self._give_way_in_chain(node, since)
            if step.node.superseded_by and step.node.state == "forgotten" and step.fields.keys() == _SUPERSESSION:
                step.kept = f"it stays forgotten; to bring it back: memory_update(id={step.node.id}, restore=true)"
        self.give_way_by_key([number for number, step in self._steps.items() if step.fields])

    def break_cycles(self, ids: Collection[int]) -> None:
        """The supersession that the undo would restore is the older one, so that is the one to go."""
        for start in filter(None, map(self._after, ids)):
            end = self._ends.of(start)
            cycle, node = [end], self._after(end.superseded_by)
            while node and node.id != end.id:
                cycle.append(node)
                node = self._after(node.superseded_by)
            if node:
                weakest = max(cycle, key=lambda one: (one.superseded_by != self._successor_now(one), one.seq))
                self._set(weakest, None, f"it has superseded #{weakest.superseded_by} since, so it stays current")

    def give_way_by_key(self, ids: Collection[int]) -> None:
        """A key has one current holder in a namespace, and it may have got a new one since."""
        claimants: dict[tuple[str, str], list[Node]] = defaultdict(list)
        for node in filter(None, map(self._after, sorted(ids))):
            if node.current and node.key:
                claimants[node.namespace, node.key].append(node)
        for (namespace, key), nodes in claimants.items():
            now = (self._after(holder.id) for holder in chains.holding_key(self._tx, namespace, key))
            others = [n for n in now if n and n.current and (n.namespace, n.key) == (namespace, key) and n not in nodes]
            holder = (others or nodes)[-1]
            for node in nodes:
                if node != holder:
                    self._set(node, holder, f"#{holder.id} holds its key now, so it came back as history")

    def _follow_later_correction(self, step: Step) -> None:
        """A memory that a withdrawn correction superseded stays history if someone has corrected that in turn."""
        node, heir = self._after(step.node.id), self._after(step.node.superseded_by)
        if not (node and heir and "superseded_by" in step.fields and self._is_theirs(heir)):
            return
        seen = {node.id}
        while self._is_theirs(heir) and heir.state == "forgotten":
            seen.add(heir.id)
            later = self._after(heir.superseded_by)
            if not later or later.id in seen:
                return
            if not self._is_theirs(later) and later.id not in self._successors_by_others(heir.id, heir.seq):
                return
            heir = later
        end = self._ends.of(heir)
        if self._ends.stands(heir) and end.id != node.id and self._in_reach(node, end):
            self._set(node, heir, f"#{end.id} has replaced it since, so it stays history")

    def _revive_dead_ends(self) -> None:
        """Where a chain would lose its current version, the version before that one comes back."""
        pointing: dict[int | None, set[int]] = defaultdict(set)
        for number, step in self._steps.items():
            pointing[step.fields.get("superseded_by")].add(number)
        changed = filter(None, (self._after(number) for number, step in self._steps.items() if step.fields))
        waiting = list(
            {(end := self._ends.of(node)).id: end for node in changed if not self._ends.stands(node)}.values()
        )
        for node in waiting:
            if node.state == "forgotten":
                ids = pointing[node.id] | {earlier.id for earlier in chains.superseded_by(self._tx, node.id)}
                waiting += [n for n in map(self._after, sorted(ids)) if n and n.superseded_by == node.id]
                continue
            before = self._before(node.id)
            if (before is None or self._ends_before.stands(before)) and not self._is_exact_redo(node):
                self._set(node, None, "what superseded it is gone, so it is current")

    def _is_exact_redo(self, node: Node) -> bool:
        """Taking an undo back restores a chain with no current version, if nobody has changed it since."""
        if not (self._target.batch or "").startswith("undo_") or self._ends.of(node).superseded_by is not None:
            return False
        revisions = [*self._history(node.id), *self._history(self._ends.of(node).id)]
        first = min((revision.seq for revision in revisions if self._target.covers(revision)), default=0)
        return all(revision.seq < first or self._target.covers(revision) for revision in revisions)

    def _doubtful(self, step: Step) -> Iterator[tuple[Node, int]]:
        """The memories that this step could leave current beside a newer version, each with when that doubt began."""
        node, history = self._after(step.node.id), self._history(step.node.id)
        if node and node.current and (step.moved_away or not step.node.current):
            retired = list(takewhile(lambda revision: not revision.current, reversed(history)))
            yield node, (retired[-1] if retired else step.node).seq
        # They brought back an old version, and someone corrected that. The chain that it came from is now older.
        for old, new in pairwise(history):
            left = self._after(old.superseded_by)
            forked = node and node.superseded_by not in (None, old.superseded_by)
            restored = new.superseded_by is None and self._target.covers(new)
            if left and forked and restored and (end := self._ends.of(left)).current:
                yield end, new.seq

    def _give_way_in_chain(self, node: Node, since: int) -> None:
        """Looks for another current memory among those that other people made versions of the same fact."""
        family, seen = [node.id], {node.id}
        for member in family:
            other = self._after(member)
            if other and other.id != node.id and other.current and self._in_reach(node, other):
                return self._set(node, other, f"#{other.id} is the current version now, so it is history")
            earlier = chains.ever_superseded_by(self._tx, member) if other else []
            joined = self._successors_by_others(member, since) if other else set()
            joined |= {number for number in earlier if member in self._successors_by_others(number, since)}
            family += sorted(joined - seen)
            seen |= joined
        return None

    def _successors_by_others(self, memory_id: int, since: int) -> set[int]:
        """Those that others gave it, without any that others had taken away again before `since`."""
        found: set[int | None] = set()
        previous = None
        for revision in self._history(memory_id):
            if revision.superseded_by != previous and not self._target.covers(revision):
                if revision.seq < since:
                    found.discard(previous)
                found.add(revision.superseded_by)
            previous = revision.superseded_by
        return set(filter(None, found))

    def _set(self, node: Node, successor: Node | None, reason: str) -> None:
        if not self._principal.can(node.namespace, Level.WRITE):
            return
        step = self._steps.setdefault(node.id, Step(node, node.revision))
        step.kept = reason
        step.fields["superseded_by"] = successor.id if successor else None
        step.fields["valid_until"] = successor.occurred_at if successor else None
        if step.fields["superseded_by"] == step.node.superseded_by and not step.moved_away:
            del step.fields["superseded_by"], step.fields["valid_until"]
        self._ends.known.clear()

    def _in_reach(self, node: Node, successor: Node) -> bool:
        """A memory is not made history by one that its readers cannot see."""
        return successor.namespace == node.namespace or not self._principal.access.is_private(successor.namespace)

    def _is_theirs(self, node: Node) -> bool:
        """Whether the changes to be undone created it."""
        first = self._history(node.id)[0]
        return first.revision == 1 and self._target.covers(first)

    def _successor_now(self, node: Node) -> int | None:
        before = self._before(node.id)
        return before.superseded_by if before else None

    def _after(self, memory_id: int | None) -> Node | None:
        """The memory as the steps would leave it."""
        if step := self._steps.get(memory_id or 0):
            return step.node._replace(**{name: value for name, value in step.fields.items() if name in Node._fields})
        return self._before(memory_id)

    def _readable(self, memory_id: int | None) -> Node | None:
        node = chains.get(self._tx, memory_id) if memory_id else None
        return node if node and self._principal.can(node.namespace, Level.READ) else None

    def _readable_history(self, memory_id: int) -> list[Node]:
        return [node for node in chains.history(self._tx, memory_id) if self._principal.can(node.namespace, Level.READ)]
