from memhold.memory.briefing import stories
from memhold.schemas.briefing import StoryRequest
from memhold.server.api.endpoint import Endpoint

ENDPOINTS = [
    Endpoint(
        "GET",
        "/stories/{kind}",
        "Draft a standup, a pull request description or a decision record from memories.",
        StoryRequest,
        stories.draft,
    )
]
