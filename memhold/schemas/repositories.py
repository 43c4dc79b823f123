"""Which project a git repository belongs to."""

from typing import Annotated

from pydantic import Field

from memhold.schemas.base import Arguments, Reply
from memhold.schemas.names import Name


class ProjectRequest(Arguments):
    name: Annotated[Name, Field(description="The repository's own name, as in backend")]
    qualified_name: Annotated[Name, Field(description="To use if another repository has that, as in acme-backend")]
    remotes: Annotated[
        tuple[Annotated[str, Field(max_length=1000)], ...], Field(max_length=4, description="As HOST/OWNER/NAME")
    ] = ()
    first_commit: Annotated[str | None, Field(max_length=64, description="The id that forks have in common")] = None


class ProjectReply(Reply):
    project: str
    namespace: str
