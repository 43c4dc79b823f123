"""The SCIM resources that this server keeps, and how it describes itself (RFC 7644 §4)."""

from collections.abc import Iterator
from typing import Annotated, Any

from scim2_models import (
    URN,
    AuthenticationScheme,
    Bulk,
    ChangePassword,
    ComplexAttribute,
    ETag,
    Filter,
    Group,
    GroupMembership,
    InvalidValueException,
    Meta,
    Mutability,
    Name,
    Patch,
    Required,
    Resource,
    ScimPolicy,
    ScimProvider,
    ServiceProviderConfig,
    Sort,
    Uniqueness,
)
from scim2_models.path import CompareOperator, Comparison, FilterNode, LogicalExpr, LogicalOperator

from memhold.auth.context import Context
from memhold.auth.scim.tokens import PATH
from memhold.clock import to_datetime

MOST_RESULTS = 200
LONGEST_NAME = 255


class Email(ComplexAttribute):
    """Unlike the library's, it takes any text: directories hold addresses such as `ada@corp.local`."""

    value: str | None = None
    display: str | None = None
    type: str | None = None
    primary: bool | None = None


class User(Resource[Any]):
    """A person. Attributes that are not listed here, such as a password or a phone number, are accepted and dropped."""

    __schema__ = URN("urn:ietf:params:scim:schemas:core:2.0:User")

    user_name: Annotated[str | None, Uniqueness.server, Required.true] = None
    name: Name | None = None
    display_name: str | None = None
    nick_name: str | None = None
    title: str | None = None
    user_type: str | None = None
    active: bool | None = None
    emails: list[Email] | None = None
    groups: Annotated[list[GroupMembership] | None, Mutability.read_only] = None


SERVICE = ScimProvider(
    models=[User, Group],
    config=ServiceProviderConfig(
        patch=Patch(supported=True),
        bulk=Bulk(supported=False, max_operations=0, max_payload_size=0),
        filter=Filter(supported=True, max_results=MOST_RESULTS),
        change_password=ChangePassword(supported=False),
        sort=Sort(supported=False),
        etag=ETag(supported=False),
        authentication_schemes=[
            AuthenticationScheme(
                type=AuthenticationScheme.Type.oauthbearertoken,
                name="Bearer token",
                description="The token that `memhold scim token` prints.",
            )
        ],
    ),
    # Entra removes members by value, and sets `emails[type eq "work"].value` whether or not there is such an entry.
    policy=ScimPolicy(
        unknown=ScimPolicy.Unknown.ignore,
        remove_value_as_filter=ScimPolicy.RemoveValue.apply,
        unmatched_path_filter=ScimPolicy.UnmatchedPathFilter.create,
    ),
)


def location(context: Context, kind: str, scim_id: str) -> str:
    return f"{context.public_url}{PATH}/{kind}s/{scim_id}"


def meta(context: Context, kind: str, scim_id: str, created_at: float, updated_at: float) -> Meta:
    return Meta(
        resource_type=kind,
        created=to_datetime(created_at),
        last_modified=to_datetime(updated_at),
        location=location(context, kind, scim_id),
    )


def is_storable(text: str) -> bool:
    return len(text) <= LONGEST_NAME and not any(c < " " or "\ud800" <= c <= "\udfff" for c in text)


def checked(attribute: str, text: str | None) -> str | None:
    """For the attributes that are looked up, which have columns of their own."""
    if text is not None and not is_storable(text):
        raise InvalidValueException(detail=f"{attribute} should be one line of {LONGEST_NAME} characters at most.")
    return text or None


def equalities(node: FilterNode) -> Iterator[tuple[str, str]]:
    """The attributes, in lower case, that a filter requires to have one value. Providers look things up this way."""
    if isinstance(node, LogicalExpr) and node.op == LogicalOperator.and_:
        for term in node.terms:
            yield from equalities(term)
    elif isinstance(node, Comparison) and node.op == CompareOperator.eq and isinstance(node.value, str):
        yield str(node.attr_path).lower(), node.value
