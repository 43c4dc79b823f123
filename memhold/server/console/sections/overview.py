"""The front page, entities, and the graph of linked memories."""

from starlette.responses import Response

from memhold.engine import analyzer
from memhold.memory.reading import activity, browsing, entities, graph
from memhold.memory.team import board
from memhold.memory.upkeep import quota, status
from memhold.server.console.display import charts, diagram
from memhold.server.console.listing import show_list
from memhold.server.console.page_context import Page, PageContext, address
from memhold.server.console.sections import connect

RECENT = 5
ENTITY_PAGE = 30


def front(context: PageContext) -> Response:
    known = context.call(status.status)
    if not known.total and "days" not in context.query:
        return connect.steps(context, first=True)
    saved = context.call(activity.activity, **context.queried("days"))
    return context.show(
        "overview",
        reach=known,
        activity=saved,
        by_author=charts.stacked(saved.periods, saved.by_author),
        by_type=charts.stacked(saved.periods, saved.by_type, coloured_by_name=True),
        quota=context.call(quota.visible_use),
        recent=context.call(browsing.browse, limit=RECENT).results,
        board=context.call(board.use),
    )


def entity_list(context: PageContext) -> Response:
    found = context.call(entities.listing_of, limit=2 * ENTITY_PAGE, **context.queried("kind", "namespace", "offset"))
    return show_list(context, "entities", found=found, limit=2 * ENTITY_PAGE)


def entity(context: PageContext) -> Response:
    name = context.form.get("name") or context.query.get("name")
    found = context.call(
        entities.page, name=name, limit=ENTITY_PAGE, **context.queried("namespace", "content_type", "offset")
    )
    terms = [term for word in analyzer.words(found.name) for term in analyzer.whole_terms(word[0])]
    return show_list(context, "entity", entity=found, terms=terms, limit=ENTITY_PAGE, reach=context.call(status.status))


def describe(context: PageContext) -> Response:
    saved = context.call(entities.define, **context.filled("name", "kind", "aliases", "about", "namespace"))
    text = "Sent for review." if saved.status == "proposed" else f"Saved the card as #{saved.id}."
    return context.done(address("/entity", name=context.form["name"]), text, saved.warnings)


def linked(context: PageContext) -> Response:
    found = context.call(graph.graph, **context.queried("around", "namespace"))
    return context.show(
        "graph",
        diagrams=diagram.diagrams(found.nodes, found.edges, found.centre),
        box=(diagram.BOX_WIDTH, diagram.BOX_HEIGHT),
        found=found,
        nodes={node.id: node for node in found.nodes},
        reach=context.call(status.status),
    )


PAGES = [
    Page("GET", "/", front),
    Page("GET", "/entities", entity_list),
    Page("GET", "/entity", entity),
    Page("POST", "/entity", describe, entity),
    Page("GET", "/graph", linked),
]
