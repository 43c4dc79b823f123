"""The SCIM protocol (RFC 7644), without HTTP: which operation a request is, and the JSON of its reply."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from types import ModuleType
from typing import Any, NamedTuple

from pydantic import ValidationError
from scim2_models import (
    Context,
    Error,
    Group,
    InvalidFilterException,
    InvalidSyntaxException,
    NotFoundException,
    NotImplementedException,
    PatchOp,
    PayloadTooLargeException,
    ResponseParameters,
    SCIMException,
    SearchRequest,
)

from memhold.auth.scim import groups, users
from memhold.auth.scim.resources import MOST_RESULTS, SERVICE, User, equalities
from memhold.auth.scim.tokens import Provisioner

LONGEST_FILTER = 1000
MOST_MEMBERS_A_PAGE = 100_000
_LIST = "urn:ietf:params:scim:api:messages:2.0:ListResponse"
_NO_SUCH_PATH = "There is nothing at this path. Users are at /Users, and groups at /Groups."
_SEARCH_PARAMETERS = ("filter", "startindex", "count", "attributes", "excludedattributes")


class Answer(NamedTuple):
    status: int
    body: dict[str, Any] | None = None
    location: str | None = None


@dataclass(frozen=True)
class _Kind:
    model: Any
    cases: ModuleType
    most_bytes: int
    most_operations: int


_KINDS = {"Users": _Kind(User, users, 64 << 10, 100), "Groups": _Kind(Group, groups, 2 << 20, 1000)}


class _MethodNotAllowed(SCIMException):
    status = 405


def answer(caller: Provisioner, method: str, path: str, query: Mapping[str, str], body: bytes) -> Answer:
    """`path` is what follows /scim/v2/."""
    try:
        with SERVICE:
            known = {name: value for name, value in query.items() if name.lower() in _SEARCH_PARAMETERS}
            return _route(caller, method, path, known, body)
    except SCIMException as refusal:
        error = refusal.to_error()
    except ValidationError as invalid:
        error = Error.from_validation_error(invalid.errors()[0])
    except RecursionError:
        error = InvalidSyntaxException(detail="The request is nested too deeply.").to_error()
    return Answer(error.status or 400, error.model_dump())


def _route(caller: Provisioner, method: str, path: str, query: dict[str, str], body: bytes) -> Answer:
    collection, _, item = path.strip("/").partition("/")
    if collection in ("ServiceProviderConfig", "Schemas", "ResourceTypes"):
        _require_method(method, "GET")
        return Answer(200, _description(collection, item))
    if collection == ".search" and not item:
        _require_method(method, "POST")
        return _search(caller, list(_KINDS.values()), _decode(body, LONGEST_FILTER * 8))
    if collection in ("Bulk", "Me"):
        raise NotImplementedException(detail=f"/{collection} is not offered.")
    if (kind := _KINDS.get(collection)) is None:
        raise NotFoundException(detail=_NO_SUCH_PATH)
    if item == ".search":
        _require_method(method, "POST")
        return _search(caller, [kind], _decode(body, LONGEST_FILTER * 8))
    if not item and method == "GET":
        return _search(caller, [kind], query)
    return _one_resource(caller, kind, method, item, query, body)


def _one_resource(
    caller: Provisioner, kind: _Kind, method: str, scim_id: str, query: dict[str, str], body: bytes
) -> Answer:
    _require_method(method, *(("GET", "PUT", "PATCH", "DELETE") if scim_id else ("POST",)))
    shown = ResponseParameters[kind.model].model_validate(query)  # type: ignore[name-defined]
    if method == "DELETE":
        kind.cases.delete(caller, scim_id)
        return Answer(204)
    if method == "GET":
        resource = kind.cases.get(caller, scim_id)
    elif method == "PATCH":
        resource = kind.cases.patch(caller, scim_id, _operations(kind, _decode(body, kind.most_bytes)))
    elif method == "PUT":
        given = kind.model.model_validate(_decode(body, kind.most_bytes), scim_ctx=Context.RESOURCE_REPLACEMENT_REQUEST)
        resource = kind.cases.replace(caller, scim_id, given)
    else:
        given = kind.model.model_validate(_decode(body, kind.most_bytes), scim_ctx=Context.RESOURCE_CREATION_REQUEST)
        resource = kind.cases.create(caller, given)
    return Answer(201 if method == "POST" else 200, _dump(resource, shown), resource.meta.location)


def _operations(kind: _Kind, message: dict[str, Any]) -> Any:
    operations = PatchOp[kind.model].model_validate(message, scim_ctx=Context.RESOURCE_PATCH_REQUEST)  # type: ignore[name-defined]
    if len(operations.operations or ()) > kind.most_operations:
        raise PayloadTooLargeException(detail=f"A request may hold {kind.most_operations} operations at most.")
    return operations


def _search(caller: Provisioner, kinds: list[_Kind], parameters: Mapping[str, Any]) -> Answer:
    if any(len(str(value)) > LONGEST_FILTER for value in parameters.values()):
        raise InvalidFilterException(detail=f"A filter may be {LONGEST_FILTER} characters long at most.")
    searched: Any = kinds[0].model if len(kinds) == 1 else User | Group
    request = SearchRequest[searched].model_validate(parameters)
    start = min(request.start_index or 1, 2**31)
    most = MOST_RESULTS if request.count is None else min(request.count, MOST_RESULTS)
    total, members = 0, 0
    found: list[dict[str, Any]] = []

    def take(resource: Any) -> bool:
        """False once the page is full."""
        nonlocal members
        if len(found) >= most or members >= MOST_MEMBERS_A_PAGE:
            return False
        members += len(getattr(resource, "members", None) or ())
        found.append(_dump(resource, request))
        return True

    with caller.viewing() as admin:
        for kind in kinds:
            if request.filter is None:
                count, page = kind.cases.page(admin, max(start - 1 - total, 0), most)
                total += count
                for resource in page:
                    if not take(resource):
                        break
                continue
            for resource in filter(
                request.filter.match, kind.cases.candidates(admin, dict(equalities(request.filter.ast)))
            ):
                total += 1
                if total >= start:
                    take(resource)
    return Answer(200, _listed(found, total, start))


def _description(collection: str, item: str) -> dict[str, Any]:
    if collection == "ServiceProviderConfig" and SERVICE.config and not item:
        return _dump(SERVICE.config)
    described: Any = {"Schemas": SERVICE.schemas, "ResourceTypes": SERVICE.resource_types}.get(collection, ())
    if not item:
        return _listed([_dump(one) for one in described], len(described), 1)
    if one := next((one for one in described if one.id == item), None):
        return _dump(one)
    raise NotFoundException(detail=_NO_SUCH_PATH)


def _dump(resource: Any, shown: Any = None) -> dict[str, Any]:
    dumped: dict[str, Any] = resource.model_dump(scim_ctx=Context.RESOURCE_QUERY_RESPONSE, response_parameters=shown)
    return dumped


def _listed(resources: list[dict[str, Any]], total: int, start: int) -> dict[str, Any]:
    return {
        "schemas": [_LIST],
        "totalResults": total,
        "startIndex": start,
        "itemsPerPage": len(resources),
        "Resources": resources,
    }


def _decode(body: bytes, most_bytes: int) -> dict[str, Any]:
    if len(body) > most_bytes:
        raise PayloadTooLargeException(detail=f"This request may be {most_bytes} bytes at most.")
    try:
        message = json.loads(body)
        json.dumps(message, ensure_ascii=False).encode()  # refuses half of a surrogate pair
    except ValueError:
        message = None
    if not isinstance(message, dict):
        raise InvalidSyntaxException(detail="The body should be a JSON object.")
    return message


def _require_method(method: str, *allowed: str) -> None:
    if method not in allowed:
        raise _MethodNotAllowed(detail=f"This path takes only {', '.join(allowed)}.")
