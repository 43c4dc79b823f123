"""Changing many memories or proposals at once."""

from memhold.memory.team import bulk, bulk_review
from memhold.schemas.bulk import BulkChangesRequest, BulkRequest, BulkReviewRequest
from memhold.server.api.endpoint import Endpoint

ENDPOINTS = [
    Endpoint("POST", "/bulk", "Preview or make one change to many memories.", BulkRequest, bulk.change),
    Endpoint(
        "POST", "/bulk/review", "Preview, approve or reject many proposals.", BulkReviewRequest, bulk_review.decide
    ),
    Endpoint("GET", "/bulk", "List your bulk changes, with their batches.", BulkChangesRequest, bulk.history),
]
