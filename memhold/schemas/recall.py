"""What a prompt should bring to mind."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from memhold.schemas.base import Arguments, Label, Omitted, StoredTextReply
from memhold.schemas.memories import MemorySummary
from memhold.schemas.names import Namespace


class RecallRequest(Arguments):
    queries: Annotated[
        tuple[Annotated[str, Field(max_length=2000)], ...],
        Field(min_length=1, max_length=4, description="The prompt, or its most telling sentences"),
        BeforeValidator(lambda value: [value] if isinstance(value, str) else value),
    ]
    namespace: Annotated[Namespace | None, Field(description="The project, as projects/NAME")] = None
    session: Annotated[Label | None, Field(description="What this conversation saved is left out")] = None


class Recalled(MemorySummary):
    section: Omitted[str] = None


class RecallReply(StoredTextReply):
    results: list[Recalled]
