"""Import and export. With the operator key, they reach a whole tenant."""

from functools import partial

from memhold.memory.transfer import exporting
from memhold.memory.transfer.importing import batches, erasing, history, links, runs
from memhold.schemas.exporting import ExportRequest, PageRequest
from memhold.schemas.importing import (
    BatchRequest,
    BeginRequest,
    HistoryRequest,
    ImportEraseRequest,
    ImportListRequest,
    ImportRequest,
    LinksRequest,
)
from memhold.server.api.endpoint import Endpoint

_route = partial(Endpoint, operator_too=True)

ENDPOINTS = [
    _route("GET", "/imports", "List the caller's imports.", ImportListRequest, runs.listing),
    _route("POST", "/imports/begin", "Begin an import, or resume one.", BeginRequest, runs.begin),
    _route("POST", "/imports/items", "Import a batch of memories.", BatchRequest, batches.add),
    _route("POST", "/imports/history", "Import a memory's oldest revisions.", HistoryRequest, history.add),
    _route("POST", "/imports/links", "Import links and supersessions.", LinksRequest, links.add),
    _route("POST", "/imports/finish", "Finish an import.", ImportRequest, runs.finish),
    _route("POST", "/imports/erase", "Erase the next part of an undone import.", ImportEraseRequest, erasing.erase),
    _route("GET", "/export", "Export as JSON Lines.", ExportRequest, exporting.records),
    _route("POST", "/export/page", "Export one page of memories.", PageRequest, exporting.page),
]
