"""Optional one-time codes from an authenticator app (RFC 6238), and recovery codes for when the phone is lost."""

import base64
import hmac
import re
import secrets
from typing import TYPE_CHECKING

from memhold.auth.context import Context
from memhold.auth.manage.transaction import await_replication, changing
from memhold.auth.people.account import confirm
from memhold.auth.people.sessions import user_of
from memhold.auth.principals import Principal
from memhold.auth.tokens import hash_secret
from memhold.errors import Conflict, Invalid
from memhold.schemas.base import Arguments
from memhold.schemas.sign_in import CurrentPassword, OneTimeCode, RecoveryCodes, TotpEnrolment, TotpState
from memhold.storage.accounts import second_factors
from memhold.storage.accounts.second_factors import Totp
from memhold.storage.interface import Tx

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.twofactor.totp import TOTP

STEP_SECONDS = 30
RECOVERY_CODES = 10


def begin(context: Context, person: Principal, request: CurrentPassword) -> TotpEnrolment:
    """Makes a secret, which changes nothing about signing in until `activate`."""
    user = confirm(context, person, request)
    secret = base64.b32encode(secrets.token_bytes(20)).decode()
    with changing(context, person, None) as admin:
        if second_factors.is_on(admin.tx, user.id):
            raise Conflict("Two-step sign-in is already on. Turn it off first to use another app.")
        second_factors.put(admin.tx, user.id, Totp(secret, None))
    return _enrolment(person, secret)


def pending(context: Context, person: Principal, request: Arguments) -> TotpEnrolment:
    """What `begin` returned, to show again after a mistyped code."""
    with context.store.accounts.read() as tx:
        return _enrolment(person, _unconfirmed(tx, person).secret)


def activate(context: Context, person: Principal, request: OneTimeCode) -> RecoveryCodes:
    """The recovery codes are in this result and nowhere else."""
    user = user_of(person)
    with changing(context, person, None) as admin:
        totp = _unconfirmed(admin.tx, person)
        if (step := _step(totp, _plain(request.code), admin.now)) is None:
            raise Invalid("That code is wrong. Type the one that the app shows now, and check the phone's clock.")
        second_factors.put(admin.tx, user.id, totp._replace(last_step=step))
        codes = _new_recovery_codes(admin.tx, user.id)
        admin.record("user.totp_on", user.name)
    return RecoveryCodes(recovery_codes=codes, warnings=await_replication(context))


def renew_recovery_codes(context: Context, person: Principal, request: CurrentPassword) -> RecoveryCodes:
    user = confirm(context, person, request)
    with changing(context, person, None) as admin:
        if not second_factors.is_on(admin.tx, user.id):
            raise Conflict("Two-step sign-in is off, so there is nothing to recover from. Turn it on first.")
        codes = _new_recovery_codes(admin.tx, user.id)
        admin.record("user.recovery_codes", user.name)
    return RecoveryCodes(recovery_codes=codes, warnings=await_replication(context))


def turn_off(context: Context, person: Principal, request: CurrentPassword) -> TotpState:
    user = confirm(context, person, request)
    with changing(context, person, None) as admin:
        second_factors.delete(admin.tx, user.id)
        admin.record("user.totp_off", user.name)
    return TotpState(totp=False)


def spend(tx: Tx, user_id: str, typed: str, now: float) -> bool:
    """Whether it is a good code of either kind. Each works once."""
    code, totp = _plain(typed), second_factors.get(tx, user_id)
    if totp is None or totp.last_step is None:
        return False
    if (step := _step(totp, code, now)) is not None:
        second_factors.put(tx, user_id, totp._replace(last_step=step))
        return True
    return second_factors.spend_code(tx, user_id, hash_secret(code))


def _unconfirmed(tx: Tx, person: Principal) -> Totp:
    totp = second_factors.get(tx, user_of(person).id)
    if totp is None or totp.last_step is not None:
        raise Conflict("No set-up of two-step sign-in is under way. Start again from your account page.")
    return totp


def _generator(secret: str) -> "TOTP":
    from cryptography.hazmat.primitives.hashes import SHA1
    from cryptography.hazmat.primitives.twofactor.totp import TOTP

    return TOTP(base64.b32decode(secret), 6, SHA1(), STEP_SECONDS)


def _enrolment(person: Principal, secret: str) -> TotpEnrolment:
    account = f"{user_of(person).name}@{person.tenant.name}"
    return TotpEnrolment(secret=secret, uri=_generator(secret).get_provisioning_uri(account, "memhold"))


def _step(totp: Totp, code: str, now: float) -> int | None:
    """RFC 6238 §5.2: one step of drift either way, and never a step that was accepted before."""
    generator, current = _generator(totp.secret), int(now // STEP_SECONDS)
    for step in range(max(current - 1, (totp.last_step or 0) + 1), current + 2):
        if hmac.compare_digest(generator.generate(step * STEP_SECONDS), code.encode()):
            return step
    return None


def _plain(typed: str) -> str:
    return re.sub(r"[\s-]", "", typed).lower()


def _new_recovery_codes(tx: Tx, user_id: str) -> list[str]:
    codes = [base64.b32encode(secrets.token_bytes(10)).decode().lower() for _ in range(RECOVERY_CODES)]
    second_factors.replace_codes(tx, user_id, map(hash_secret, codes))
    return ["-".join(re.findall("....", code)) for code in codes]
