"""A person's own password, second step and export."""

from starlette.responses import Response, StreamingResponse

from memhold.arguments import Result
from memhold.auth.people import account, totp
from memhold.clock import iso
from memhold.errors import Invalid
from memhold.memory import exporting, status
from memhold.server.console.desk import Desk, Page
from memhold.server.console.display.wording import counted
from memhold.server.pages.templating import qr_code
from memhold.text.export_format import json_lines

_SECURITY = "/account/security"


def security(desk: Desk) -> Response:
    return desk.show("security", account=desk.ask(account.summary))


def change_password(desk: Desk) -> Response:
    if desk.form.get("new_password") != desk.form.get("repeated"):
        raise Invalid("The two new passwords differ. Nothing was changed.")
    changed = desk.ask(account.change_password, **desk.filled("password", "new_password", "end_grants"))
    desk.session_ended = True
    text = "Your password is changed, and your other browsers are signed out."
    if changed["grants_ended"]:
        text += f" That also ended {counted(changed['grants_ended'], 'credential')}."
    return desk.done(_SECURITY, text, changed["warnings"])


def begin_totp(desk: Desk) -> Response:
    return _enrolment(desk, desk.ask(totp.begin, **desk.filled("password")))


def _enrol_again(desk: Desk) -> Response:
    return _enrolment(desk, desk.ask(totp.pending))


def _enrolment(desk: Desk, begun: Result) -> Response:
    return desk.show("totp", secret=begun["secret"], picture=qr_code(begun["uri"]))


def activate_totp(desk: Desk) -> Response:
    return desk.show("recovery_codes", **desk.ask(totp.activate, **desk.filled("code")))


def renew_codes(desk: Desk) -> Response:
    return desk.show("recovery_codes", **desk.ask(totp.renew_recovery_codes, **desk.filled("password")))


def end_totp(desk: Desk) -> Response:
    desk.ask(totp.turn_off, **desk.filled("password"))
    return desk.done(_SECURITY, "Two-step sign-in is off.")


def export_form(desk: Desk) -> Response:
    return desk.show("export", reach=desk.ask(status.status))


def export(desk: Desk) -> Response:
    """A POST, because an export is written to the audit log."""
    records = desk.ask(exporting.records, **desk.filled("namespaces"))
    name = f"memhold-{desk.person.tenant.name}-{iso(desk.services.clock())[:10]}.jsonl"
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return StreamingResponse(json_lines(records), headers=headers, media_type="application/jsonl")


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
