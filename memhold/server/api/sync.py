"""`memhold sync`, and the notes that it marks as stale."""

from memhold.memory.transfer.sync import mirroring, notes, runs
from memhold.memory.upkeep import stale
from memhold.schemas.sync import (
    BeginSyncRequest,
    ChecksRequest,
    ConfirmRequest,
    FinishSyncRequest,
    MirrorRequest,
    MirrorsRequest,
    PartsRequest,
    RemoveRequest,
    StaleRequest,
)
from memhold.server.api.endpoint import Endpoint

ENDPOINTS = [
    Endpoint("GET", "/sync", "List each namespace's last sync.", MirrorsRequest, runs.mirrors),
    Endpoint("POST", "/sync/manifest", "List the files that a namespace mirrors.", MirrorRequest, runs.manifest),
    Endpoint("POST", "/sync/begin", "Begin a sync, or resume one.", BeginSyncRequest, runs.begin),
    Endpoint("POST", "/sync/parts", "Add, update or move files.", PartsRequest, mirroring.put),
    Endpoint("POST", "/sync/remove", "Retire the memories of deleted files.", RemoveRequest, mirroring.remove),
    Endpoint("POST", "/sync/notes", "List the notes that may cite a project's files.", MirrorRequest, notes.citing),
    Endpoint("POST", "/sync/checks", "Record what was found of notes' citations.", ChecksRequest, notes.record),
    Endpoint("POST", "/sync/finish", "Finish a sync.", FinishSyncRequest, runs.finish),
    Endpoint("GET", "/stale", "List the notes that are marked as stale.", StaleRequest, stale.listing),
    Endpoint("POST", "/stale/confirm", "Say that a stale note still holds.", ConfirmRequest, stale.confirm),
]
