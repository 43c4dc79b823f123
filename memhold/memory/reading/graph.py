"""Linked memories as nodes and edges. An edge is there only if the caller may read both ends."""

from memhold.auth.principals import Principal
from memhold.memory.core import views
from memhold.memory.core.services import Services
from memhold.memory.core.visibility import find, find_previews, reachable
from memhold.memory.editing.supersession import predecessors, successors
from memhold.schemas.reading import Graph, GraphEdge, GraphRequest
from memhold.storage.interface import Tx
from memhold.storage.records import Memory
from memhold.storage.vault import link_graph, links
from memhold.storage.vault.link_graph import Edge

MOST_EDGES = 60
DEPTH = 3


def graph(services: Services, principal: Principal, request: GraphRequest) -> Graph:
    """What lies within three steps of one memory, or else the newest edges with an end in the namespace.

    Supersessions are edges too.
    """
    with services.vault(principal).read() as tx:
        within, readable = reachable(tx, principal, request.namespace), reachable(tx, principal)
        if request.around:
            centre = find(tx, principal, request.around)
            chain = [centre, *successors(tx, principal, centre), *predecessors(tx, principal, centre)]
            edges = _near(tx, chain, readable)
        else:
            chain, edges = [], link_graph.newest(tx, within, readable, MOST_EDGES + 1)
        more, edges = len(edges) > MOST_EDGES, edges[:MOST_EDGES]
        nodes = find_previews(tx, principal, {end for edge in edges for end in edge[:2]} | {m.id for m in chain})
        later = {m.superseded_by for m in nodes.values() if m.superseded_by}
        nodes |= find_previews(tx, principal, later - nodes.keys())
    corrections = [(m.superseded_by, m.id, "supersedes") for m in nodes.values() if m.superseded_by in nodes]
    edges = list(dict.fromkeys([*edges, *corrections]))
    now = services.clock()
    return Graph(
        nodes=[views.heading(nodes[number], now) for number in sorted(nodes)],
        edges=[GraphEdge(source=source, target=target, relation=relation) for source, target, relation in edges],
        centre=request.around,
        more=more,
    )


def _near(tx: Tx, start: list[Memory], readable: tuple[str, ...]) -> list[Edge]:
    edges: dict[Edge, None] = {}
    seen = frontier = {memory.id for memory in start}
    for _ in range(DEPTH):
        if len(edges) > MOST_EDGES:
            break
        found = links.touching(tx, frontier, readable, 2 * MOST_EDGES + 1)
        edges |= dict.fromkeys((link.source_id, link.target_id, link.relation) for link in found)
        frontier = {end for edge in edges for end in edge[:2]} - seen
        seen = seen | frontier
    return list(edges)
