"""The team's company sign-in, provisioning and CI trusts, and a person's own company account."""

from starlette.responses import Response

from memhold.auth.scim import tokens
from memhold.auth.sso import ci_trusts, linking, providers
from memhold.errors import Invalid
from memhold.schemas.sso import ProviderView
from memhold.server.console.page_context import Page, PageContext, admins_only

_HERE = "/team/sign-in"
_SWITCHES = ("required", "trust_email", "id_jag", "own_redirect_uri")
_NEW_FORM = {"groups_claim": "groups", "id_jag": "true"}


@admins_only
def settings(context: PageContext) -> Response:
    found = context.call(providers.show)
    stored = _as_form(found.provider) if found.provider else _NEW_FORM
    return context.show(
        "sso",
        sso=found,
        values=context.form if context.error and "client_id" in context.form else stored,
        test_url=context.call(providers.link_for_test).url if found.provider else None,
        scim=context.call(tokens.status),
        trusts=context.call(ci_trusts.listing).trusts,
    )


@admins_only
def save(context: PageContext) -> Response:
    form = context.form
    saved = context.call(
        providers.change,
        **context.filled("issuer", "client_id", "client_secret", "groups_claim"),
        **{name: name in form for name in _SWITCHES},
        **{name: form.get(name, "").replace(",", " ").split() for name in ("domains", "scopes")},
        admin_groups=_lines(form.get("admin_groups", "")),
        groups=_pairs(form.get("groups", ""), "Engineering = eng", split_at_last=True),
        max_age=form.get("max_age", ""),
    )
    shown_on_page = context.call(providers.show).warnings
    return context.done(_HERE, "Company sign-in is saved.", [w for w in saved.warnings if w not in shown_on_page])


@admins_only
def remove(context: PageContext) -> Response:
    context.confirm(
        "Turn company sign-in off?",
        "Passwords work again. People who have none cannot sign in until the operator sends them a reset link.",
        "Turn off",
    )
    return context.done(_HERE, "Company sign-in is off.", context.call(providers.remove).warnings)


@admins_only
def make_scim_token(context: PageContext) -> Response:
    if context.call(tokens.status).token_created_at:
        context.confirm("Replace the token?", "Provisioning stops until the provider has the new one.", "Replace")
    return context.show("scim_token", made=context.call(tokens.create))


@admins_only
def revoke_scim_token(context: PageContext) -> Response:
    context.confirm("Revoke the token?", "The provider can then no longer add or deactivate anyone.", "Revoke")
    return context.done(_HERE, "The provisioning token has ended.", context.call(tokens.revoke).warnings)


@admins_only
def add_trust(context: PageContext) -> Response:
    claims = _pairs(context.form.get("claims", ""), "repository = acme/api", split_at_last=False)
    made = context.call(ci_trusts.add, claims=claims, **context.filled("agent", "issuer", "read_only"))
    return context.done(_HERE, f"Those jobs may now act as {made.agent}.")


@admins_only
def remove_trust(context: PageContext) -> Response:
    context.confirm(
        "Remove this trust?", "Its jobs lose their access at once. The bot and its memories stay.", "Remove"
    )
    return context.done(_HERE, "The trust is removed.", context.call(ci_trusts.remove, id=context.path["id"]).warnings)


def own_account(context: PageContext) -> Response:
    return context.show("company_account", identity=context.call(linking.own))


def _as_form(provider: ProviderView) -> dict[str, object]:
    return dict(provider) | {
        "domains": " ".join(provider.domains),
        "scopes": " ".join(provider.scopes),
        "admin_groups": "\n".join(provider.admin_groups),
        "groups": "\n".join(f"{theirs} = {ours}" for theirs, ours in provider.groups.items()),
        "max_age": "" if provider.max_age == "never" else provider.max_age,
    }


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.split("\n") if line.strip()]


def _pairs(text: str, example: str, *, split_at_last: bool) -> dict[str, str]:
    """A directory's group names may hold `=`, and so may a claim's value."""
    parts = [line.rpartition("=") if split_at_last else line.partition("=") for line in _lines(text)]
    pairs = {left.strip(): right.strip() for left, _, right in parts if left.strip() and right.strip()}
    if len(pairs) != len(parts):
        raise Invalid(f"Write one pair on each line, as in `{example}`, and no name on the left twice.")
    return pairs


PAGES = [
    Page("GET", _HERE, settings),
    Page("POST", _HERE, save, settings),
    Page("POST", f"{_HERE}/remove", remove, settings),
    Page("POST", f"{_HERE}/scim", make_scim_token, settings),
    Page("POST", f"{_HERE}/scim/revoke", revoke_scim_token, settings),
    Page("POST", f"{_HERE}/trusts", add_trust, settings),
    Page("POST", f"{_HERE}/trusts/{{id}}/remove", remove_trust, settings),
    Page("GET", "/account/company", own_account),
]
