"""What every page with a list of memories is given: see templates/lists.html."""

from starlette.responses import Response

from memhold.memory.reading import totals
from memhold.schemas.content_types import TRAITS
from memhold.server.console.display.rights import Rights
from memhold.server.console.page_context import PageContext


def show_list(context: PageContext, template: str, /, **values: object) -> Response:
    namespaces = context.call(totals.readable_namespaces).names
    return context.show(
        template, may=Rights(context.person.access), namespaces=namespaces, types=list(TRAITS), **values
    )
