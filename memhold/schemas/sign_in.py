"""Passwords, one-time codes, and what a person chooses when a client asks for access."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from memhold.schemas.base import Arguments, Label, Reply, lower_case
from memhold.schemas.names import Name, Patterns

SHORTEST_PASSWORD, LONGEST_PASSWORD = 8, 256


def _acceptable(password: str) -> str:
    if not SHORTEST_PASSWORD <= len(password) <= LONGEST_PASSWORD:
        raise ValueError(
            f"should be {SHORTEST_PASSWORD} to {LONGEST_PASSWORD} characters. A few unrelated words make a good one"
        )
    if len(set(password)) < 4:
        raise ValueError("should not be the same few characters over and over")
    return password


NewPassword = Annotated[str, AfterValidator(_acceptable)]
TypedPassword = Annotated[str, Field(max_length=1024)]


CompanySignIn = Literal["off", "optional", "required"]


class SignInOptions(Reply):
    ask_team: bool
    company: CompanySignIn


class SignIn(Arguments):
    team: Annotated[Label, BeforeValidator(lower_case)] = ""
    username: Annotated[Label, BeforeValidator(lower_case)] = ""
    password: TypedPassword = ""


class LinkDetails(Reply):
    kind: Literal["invitation", "reset"]
    team: str
    username: str
    company: CompanySignIn


class PasswordChoice(Arguments):
    password: NewPassword
    end_grants: bool = False


class CurrentPassword(Arguments):
    password: TypedPassword


class PasswordChange(CurrentPassword):
    new_password: NewPassword
    end_grants: bool = False


class PasswordChanged(Reply):
    grants_ended: int
    warnings: list[str]


class AccountSecurity(Reply):
    password_changed_at: str | None
    totp: bool
    recovery_codes_left: int


class OneTimeCode(Arguments):
    code: Label = ""


class TotpEnrolment(Reply):
    secret: str
    uri: str


class TotpState(Reply):
    totp: bool


class RecoveryCodes(Reply):
    recovery_codes: list[str]
    warnings: list[str]


class ConsentChoice(Arguments):
    """`agent` is one of the person's or a new name. Without it, the client gets the suggested agent."""

    agent: Name | None = None
    read_only: bool = False
    namespaces: Patterns | None = None
    manage: bool = True


class ConsentOptions(Reply):
    agents: list[str]
    suggested: str
    unused_name: str
    namespaces: list[str]
