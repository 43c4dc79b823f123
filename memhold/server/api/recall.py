from memhold.memory.briefing import recall
from memhold.schemas.recall import RecallRequest
from memhold.server.api.endpoint import Endpoint

ENDPOINTS = [
    Endpoint(
        "POST", "/recall", "Get up to three memories that bear on a prompt, or none.", RecallRequest, recall.recall
    )
]
