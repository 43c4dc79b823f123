"""Makes a change once, however often its request arrives with the same `Idempotency-Key`.

The receipt is written in the change's own transaction, so it holds across a crash and between nodes.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

from memhold.auth.principals import Principal
from memhold.memory.core.services import Services
from memhold.memory.core.writer import Writer, writing
from memhold.schemas.base import ToolReply
from memhold.storage.vault import receipts

R = TypeVar("R", bound=ToolReply)

KEPT_SECONDS = 3600
# Ids and outcomes only. Whatever quotes a memory would outlast its erasure.
_KEPT_FIELDS = {"id", "revision", "namespace", "status", "proposal", "superseded"}


class AlreadyDone(Exception):
    """The request's change was made by an earlier attempt, which was answered with `reply`."""

    def __init__(self, reply: ToolReply) -> None:
        self.reply = reply


@contextmanager
def writing_once(services: Services, principal: Principal, kind: type[ToolReply]) -> Iterator[Writer]:
    """As `writing`, but raises `AlreadyDone` for a repeated request. End the block with `keep_receipt`."""
    with writing(services, principal) as writer:
        request = principal.request_digest
        if request and (kept := receipts.find(writer.tx, request, writer.now - KEPT_SECONDS)):
            reply = kind.model_validate_json(kept)
            reply.warnings.append("An earlier attempt of this call did it. Its hints and warnings are not repeated.")
            raise AlreadyDone(reply)
        yield writer


def keep_receipt(writer: Writer, reply: R) -> R:
    if request := writer.principal.request_digest:
        receipts.drop_before(writer.tx, writer.now - KEPT_SECONDS)
        receipts.keep(writer.tx, request, writer.now, reply.model_dump_json(include=_KEPT_FIELDS))
    return reply
