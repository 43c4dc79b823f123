"""Where the team is told of what needs its attention."""

from starlette.responses import Response

from memhold.errors import Invalid
from memhold.memory.team.webhooks import manage
from memhold.schemas.webhooks import EVENTS, DeliveryView
from memhold.server.console.page_context import Page, PageContext, admins_only

_HERE = "/team/webhooks"


@admins_only
def listing(context: PageContext) -> Response:
    return context.show("webhooks", webhooks=context.call(manage.listing).webhooks, edited=context.path.get("id"))


@admins_only
def add(context: PageContext) -> Response:
    made = context.call(manage.add, events=_events(context), **context.filled("url", "namespaces", "format", "label"))
    return context.show("new_webhook", webhook=made)


@admins_only
def change(context: PageContext) -> Response:
    changed = context.call(
        manage.change, id=context.path["id"], events=_events(context), **context.filled("namespaces")
    )
    return context.done(_HERE, "The webhook is changed.", changed.warnings)


@admins_only
def remove(context: PageContext) -> Response:
    context.confirm("Remove this webhook?", "Messages that it has not yet delivered are dropped.", "Remove webhook")
    return context.done(_HERE, "Removed the webhook.", context.call(manage.remove, id=context.path["id"]).warnings)


@admins_only
def send_test(context: PageContext) -> Response:
    return _report(context, context.call(manage.send_test, id=context.path["id"], **context.filled("digest")))


@admins_only
def send_again(context: PageContext) -> Response:
    return _report(context, context.call(manage.send_again, id=context.path["id"]))


def _events(context: PageContext) -> list[str]:
    if chosen := [event for event in EVENTS if f"event-{event}" in context.form]:
        return list(chosen)
    raise Invalid("Choose at least one thing to send.")


def _report(context: PageContext, delivery: DeliveryView) -> Response:
    if delivery.status == "delivered":
        return context.done(_HERE, "The message was delivered.")
    return context.done(_HERE, "The attempt was made.", [f"The message was not delivered. {delivery.outcome}"])


PAGES = [
    Page("GET", _HERE, listing),
    Page("POST", _HERE, add, listing),
    Page("POST", "/team/webhooks/{id}/change", change, listing),
    Page("POST", "/team/webhooks/{id}/remove", remove),
    Page("POST", "/team/webhooks/{id}/test", send_test),
    Page("POST", "/team/deliveries/{id}/retry", send_again),
]
