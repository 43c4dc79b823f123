"""The audit log, undo, and erasing in bulk."""

from functools import partial

from memhold.memory.editing import bulk_erase, undo
from memhold.memory.team import audit
from memhold.schemas.governance import AuditRequest, BulkEraseRequest, UndoRequest, VerifyRequest
from memhold.server.api.endpoint import Endpoint

_route = partial(Endpoint, operator_too=True)

ENDPOINTS = [
    _route("GET", "/audit", "List changes, newest first.", AuditRequest, audit.entries),
    _route("GET", "/audit/verify", "Check the logs' hash chains.", VerifyRequest, audit.verify),
    _route("POST", "/undo", "Preview or revert an agent's changes, or a batch.", UndoRequest, undo.undo),
    _route(
        "POST",
        "/erase",
        "Erase a namespace, or a leaver's private ones.",
        BulkEraseRequest,
        bulk_erase.erase_all,
    ),
]
