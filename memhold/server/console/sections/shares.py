"""Whom a person has let into their private namespaces, and whose they have been let into."""

from starlette.responses import Response

from memhold.auth.manage import grants
from memhold.errors import Forbidden
from memhold.server.console.page_context import Page, PageContext, address

_HERE = "/account/shares"


def shares(context: PageContext) -> Response:
    access = context.person.access
    named = {grant.namespace for grant in access.grants if access.is_private(grant.namespace)}
    return context.show(
        "shares",
        given=[grant for grant in context.call(grants.listing).grants if access.owns(grant.namespace)],
        received={
            name: str(level) for name in sorted(named) if not access.owns(name) and (level := access.level(name))
        },
    )


def share(context: PageContext) -> Response:
    given = _own(context, "subject", "namespace", "level")
    made = context.call(grants.grant, **given)
    return context.done(_HERE, f"{made.subject} has `{made.level}` in {made.namespace}.", made.warnings)


def end(context: PageContext) -> Response:
    ended = context.call(grants.revoke, **_own(context, "subject", "namespace"))
    undo = address(_HERE, **context.filled("subject", "namespace", "level"))
    return context.done(_HERE, f"The share of {ended.namespace} with {ended.subject} has ended.", ended.warnings, undo)


def _own(context: PageContext, *names: str) -> dict[str, str]:
    """A plain name is a person's."""
    given = {name: value.strip().lower() for name, value in context.filled(*names).items()}
    if not context.person.access.owns(given.get("namespace", "")):
        raise Forbidden(f"Here you can share only your private namespaces, such as {context.person.home}.")
    if (subject := given.get("subject", "*")) != "*" and ":" not in subject:
        given["subject"] = f"user:{subject}"
    return given


PAGES = [Page("GET", _HERE, shares), Page("POST", _HERE, share, shares), Page("POST", f"{_HERE}/end", end, shares)]
