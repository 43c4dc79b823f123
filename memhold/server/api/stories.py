from memhold.memory.briefing import stories
from memhold.server.api.endpoint import Endpoint

ENDPOINTS = [
    Endpoint(
        "GET",
        "/stories/{kind}",
        "Draft a standup, a pull request description or a decision record from memories.",
        stories.StoryRequest,
        stories.draft,
    )
]
