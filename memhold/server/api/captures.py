from memhold.memory.team import captures
from memhold.schemas.captures import CapturesRequest, DestinationRequest, ShareRequest
from memhold.server.api.endpoint import Endpoint

ENDPOINTS = [
    Endpoint("GET", "/captures", "List your captures that are still private.", CapturesRequest, captures.private),
    Endpoint("POST", "/captures/share", "Share private captures with their projects.", ShareRequest, captures.share),
    Endpoint(
        "POST",
        "/captures/destination",
        "Say where a project's captures go. It changes nothing.",
        DestinationRequest,
        captures.destination,
    ),
]
