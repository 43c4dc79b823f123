"""Backups. All but the status answer in JSON Lines: see server/backups/progress.py."""

from functools import partial

from memhold.schemas.accounts import InTenant
from memhold.schemas.backups import RewindRequest, SaveFileRequest
from memhold.server.api.endpoint import Endpoint
from memhold.server.backups import running

_route = partial(Endpoint, operator_too=True)

ENDPOINTS = [
    _route("GET", "/backup/status", "Show how far the copies are behind.", InTenant, running.status),
    _route("GET", "/backup/copies", "List what the bucket holds.", InTenant, running.listing),
    _route("POST", "/backup/now", "Upload all that waits, and add snapshots.", InTenant, running.now),
    _route("POST", "/backup/verify", "Restore to a scratch folder and compare.", InTenant, running.verify),
    _route("POST", "/backup/purge", "Delete all older copies.", InTenant, running.purge),
    _route("POST", "/backup/rewind", "Take a tenant's vault back in time.", RewindRequest, running.rewind),
    _route("GET", "/backup/file", "Download everything as one file.", SaveFileRequest, running.save),
]
