"""Asking before a change that can be undone, but that takes something from the team or gives something to it."""

from collections.abc import Mapping

from memhold.server.console.page_context import PageContext, Unconfirmed


def ask(
    context: PageContext, question: str, consequence: str, button: str, choices: Mapping[str, str] | None = None
) -> str:
    """Returns "" once the person has pressed `button`, or the key of the one of `choices` that they pressed."""
    if context.form.get("confirmed") == "yes":
        return context.form.get("choice", "")
    unconfirmed = Unconfirmed(question, consequence, button)
    unconfirmed.values |= {"reversible": True, "choices": choices or {}}
    raise unconfirmed
