"""Lays out linked memories. Each connected group is a tree that grows to the right, so no two boxes overlap."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from memhold.schemas.memories import MemoryHeading
from memhold.schemas.reading import GraphEdge

BOX_WIDTH, BOX_HEIGHT = 236, 72
_COLUMN, _ROW = BOX_WIDTH + 124, BOX_HEIGHT + 16
_MARGIN = 4
_BULGE = 64

Point = tuple[float, float]


@dataclass(frozen=True)
class Arrow:
    path: str
    relation: str
    label_at: Point


@dataclass(frozen=True)
class Diagram:
    width: float
    height: float
    boxes: list[tuple[Point, MemoryHeading]]
    arrows: list[Arrow]


def diagrams(nodes: Sequence[MemoryHeading], edges: Sequence[GraphEdge], centre: int | None = None) -> list[Diagram]:
    """The largest first. A group grows from `centre` if it holds that, or else from its best-linked memory."""
    by_id = {node.id: node for node in nodes}
    relations: dict[tuple[int, int], list[str]] = defaultdict(list)
    neighbours: dict[int, set[int]] = {number: set() for number in by_id}
    for edge in edges:
        relations[edge.source, edge.target].append(edge.relation.replace("_", " "))
        neighbours[edge.source].add(edge.target)
        neighbours[edge.target].add(edge.source)
    found, placed = [], set[int]()
    for root in sorted(by_id, key=lambda number: (number != centre, -len(neighbours[number]), -number)):
        if root not in placed:
            places = _places(root, neighbours)
            placed.update(places)
            arrows = [_arrow(places[a], places[b], names) for (a, b), names in relations.items() if a in places]
            right = max([x + BOX_WIDTH for x, _ in places.values()] + [a.label_at[0] + _BULGE for a in arrows])
            bottom = max(y for _, y in places.values()) + BOX_HEIGHT
            boxes = [(place, by_id[number]) for number, place in places.items()]
            found.append(Diagram(right + _MARGIN, bottom + _MARGIN, boxes, arrows))
    return sorted(found, key=lambda diagram: -len(diagram.boxes))


def _places(root: int, neighbours: Mapping[int, set[int]]) -> dict[int, Point]:
    """The top left corner of each box. Leaves take a row each, and a parent sits level with its children's middle."""
    depth, children, queue = {root: 0}, dict[int, list[int]](), [root]
    for number in queue:
        children[number] = sorted(neighbours[number] - depth.keys())
        depth |= dict.fromkeys(children[number], depth[number] + 1)
        queue += children[number]
    rows: dict[int, float] = {}

    def place(number: int, row: int) -> int:
        """Returns the first row that is still free."""
        below = row
        for child in children[number]:
            below = place(child, below)
        rows[number] = (rows[children[number][0]] + rows[children[number][-1]]) / 2 if children[number] else row
        return max(below, row + 1)

    place(root, 0)
    return {number: (_MARGIN + depth[number] * _COLUMN, _MARGIN + rows[number] * _ROW) for number in queue}


def _arrow(source: Point, target: Point, relations: list[str]) -> Arrow:
    """The two ends are in neighbouring columns, or in the same one."""
    (x1, y1), (x2, y2) = ((x, y + BOX_HEIGHT / 2) for x, y in (source, target))
    if x1 == x2:
        x1 = x2 = x1 + BOX_WIDTH
        bend = x1 + _BULGE
        label_at = (x1 + 0.75 * _BULGE, (y1 + y2) / 2)
    else:
        x1, x2 = (x1 + BOX_WIDTH, x2) if x1 < x2 else (x1, x2 + BOX_WIDTH)
        bend = (x1 + x2) / 2
        label_at = (bend, (y1 + y2) / 2)
    return Arrow(f"M{x1:g} {y1:g}C{bend:g} {y1:g} {bend:g} {y2:g} {x2:g} {y2:g}", ", ".join(relations), label_at)
