"""Every route of the API."""

from functools import cache, partial
from typing import Any

from starlette.routing import Route

from memhold.schemas.base import Arguments
from memhold.server.api import (
    accounts,
    backups,
    bulk,
    captures,
    diagnosis,
    end_users,
    entities,
    governance,
    identity,
    people,
    recall,
    repositories,
    signing_keys,
    sso,
    stories,
    sync,
    tools,
    transfer,
    upkeep,
    webhooks,
)
from memhold.server.api.description import describe
from memhold.server.api.endpoint import PREFIX, Endpoint
from memhold.server.bearer import RequireBearer
from memhold.server.runtime import Runtime


@cache
def description() -> dict[str, Any]:
    return describe(ENDPOINTS)


def _openapi(*_: object) -> dict[str, Any]:
    return description()


ENDPOINTS = [
    *accounts.ENDPOINTS,
    *backups.ENDPOINTS,
    *bulk.ENDPOINTS,
    *captures.ENDPOINTS,
    *diagnosis.ENDPOINTS,
    *end_users.ENDPOINTS,
    *entities.ENDPOINTS,
    *governance.ENDPOINTS,
    *identity.ENDPOINTS,
    *people.ENDPOINTS,
    *recall.ENDPOINTS,
    *repositories.ENDPOINTS,
    *signing_keys.ENDPOINTS,
    *sso.ENDPOINTS,
    *stories.ENDPOINTS,
    *sync.ENDPOINTS,
    *tools.ENDPOINTS,
    *transfer.ENDPOINTS,
    *upkeep.ENDPOINTS,
    *webhooks.ENDPOINTS,
    Endpoint("GET", "/openapi.json", "Describe this API.", Arguments, _openapi, operator_too=True),
]


def all_endpoints() -> list[Endpoint]:
    return ENDPOINTS


def routes(runtime: Runtime) -> list[Route]:
    return [
        Route(PREFIX + e.path, RequireBearer(runtime, partial(e.respond, runtime)), methods=[e.method])
        for e in ENDPOINTS
    ]
