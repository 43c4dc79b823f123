"""The front page, entities, and the graph of linked memories."""

from starlette.responses import Response

from memhold.memory import activity, board, browsing, graph, quota, status
from memhold.memory.search import analyzer, entities
from memhold.server.console.desk import Desk, Page, address
from memhold.server.console.display import charts, diagram
from memhold.server.console.sections import connect

RECENT = 5
ENTITY_PAGE = 30


def front(desk: Desk) -> Response:
    known = desk.ask(status.status)
    if not known["total"] and "days" not in desk.query:
        return connect.steps(desk, first=True)
    saved = desk.ask(activity.activity, **desk.queried("days"))
    return desk.show(
        "overview",
        reach=known,
        activity=saved,
        by_author=charts.stacked(saved["periods"], saved["by_author"]),
        by_type=charts.stacked(saved["periods"], saved["by_type"], coloured_by_name=True),
        quota=desk.ask(quota.visible_use),
        recent=desk.ask(browsing.browse, limit=RECENT)["results"],
        board=desk.ask(board.use),
    )


def entity_list(desk: Desk) -> Response:
    return desk.show("entities", found=desk.ask(entities.listing_of, limit=2 * ENTITY_PAGE, **desk.queried("kind")))


def entity(desk: Desk) -> Response:
    name = desk.form.get("name") or desk.query.get("name")
    found = desk.ask(entities.page, name=name, limit=ENTITY_PAGE)
    terms = [term for word in analyzer.words(found["name"]) for term in analyzer.whole_terms(word[0])]
    return desk.show("entity", entity=found, terms=terms, reach=desk.ask(status.status))


def describe(desk: Desk) -> Response:
    saved = desk.ask(entities.define, **desk.filled("name", "kind", "aliases", "about", "namespace"))
    text = "Sent for review." if saved["status"] == "proposed" else f"Saved the card as #{saved['id']}."
    return desk.done(address("/entity", name=desk.form["name"]), text, saved["warnings"])


def linked(desk: Desk) -> Response:
    found = desk.ask(graph.graph, **desk.queried("around", "namespace"))
    return desk.show(
        "graph",
        diagrams=diagram.diagrams(found["nodes"], found["edges"], found["centre"]),
        box=(diagram.BOX_WIDTH, diagram.BOX_HEIGHT),
        found=found,
        nodes={node["id"]: node for node in found["nodes"]},
        reach=desk.ask(status.status),
    )


PAGES = [
    Page("GET", "/", front),
    Page("GET", "/entities", entity_list),
    Page("GET", "/entity", entity),
    Page("POST", "/entity", describe, entity),
    Page("GET", "/graph", linked),
]
