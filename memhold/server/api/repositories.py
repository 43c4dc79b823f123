from memhold.memory.team import repositories
from memhold.schemas.repositories import ProjectRequest
from memhold.server.api.endpoint import Endpoint

ENDPOINTS = [
    Endpoint(
        "POST",
        "/repositories",
        "Find the project that a git repository belongs to, and record it if it is new.",
        ProjectRequest,
        repositories.find_project,
    )
]
