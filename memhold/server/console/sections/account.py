"""A person's own password, second step and export."""

from starlette.responses import Response, StreamingResponse

from memhold.auth.people import account, totp
from memhold.clock import iso
from memhold.errors import Invalid
from memhold.memory.transfer import exporting
from memhold.memory.upkeep import status
from memhold.schemas.sign_in import TotpEnrolment
from memhold.server.console.display.wording import counted
from memhold.server.console.page_context import Page, PageContext
from memhold.server.pages.templating import qr_code
from memhold.text.export_format import json_lines

_SECURITY = "/account/security"


def security(context: PageContext) -> Response:
    return context.show("security", account=context.call(account.summary))


def change_password(context: PageContext) -> Response:
    if context.form.get("new_password") != context.form.get("repeated"):
        raise Invalid("The two new passwords differ. Nothing was changed.")
    changed = context.call(account.change_password, **context.filled("password", "new_password", "end_grants"))
    context.session_ended = True
    text = "Your password is changed, and your other browsers are signed out."
    if changed.grants_ended:
        text += f" That also ended {counted(changed.grants_ended, 'credential')}."
    return context.done(_SECURITY, text, changed.warnings)


def begin_totp(context: PageContext) -> Response:
    return _enrolment(context, context.call(totp.begin, **context.filled("password")))


def _enrol_again(context: PageContext) -> Response:
    return _enrolment(context, context.call(totp.pending))


def _enrolment(context: PageContext, begun: TotpEnrolment) -> Response:
    return context.show("totp", secret=begun.secret, picture=qr_code(begun.uri))


def activate_totp(context: PageContext) -> Response:
    return context.show("recovery_codes", **dict(context.call(totp.activate, **context.filled("code"))))


def renew_codes(context: PageContext) -> Response:
    return context.show("recovery_codes", **dict(context.call(totp.renew_recovery_codes, **context.filled("password"))))


def end_totp(context: PageContext) -> Response:
    context.call(totp.turn_off, **context.filled("password"))
    return context.done(_SECURITY, "Two-step sign-in is off.")


def export_form(context: PageContext) -> Response:
    return context.show("export", reach=context.call(status.status))


def export(context: PageContext) -> Response:
    """A POST, because an export is written to the audit log."""
    records = context.call(exporting.records, **context.filled("namespaces", "include_forgotten"))
    name = f"memhold-{context.person.tenant.name}-{iso(context.services.clock())[:10]}.jsonl"
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return StreamingResponse(
        json_lines(record.as_json() for record in records), headers=headers, media_type="application/jsonl"
    )


PAGES = [
    Page("GET", _SECURITY, security),
    Page("POST", "/account/password", change_password, security),
    Page("POST", "/account/totp", begin_totp, security),
    Page("POST", "/account/totp/activate", activate_totp, _enrol_again),
    Page("POST", "/account/totp/codes", renew_codes, security),
    Page("POST", "/account/totp/off", end_totp, security),
    Page("GET", "/account/export", export_form),
    Page("POST", "/account/export", export, export_form),
]
