"""The methods that make one call each. They are declared once, for both `Client` and `AsyncClient`."""

import functools
import re
from collections.abc import Callable, Coroutine, Sequence
from typing import Any, Concatenate, Generic, Literal, ParamSpec, Protocol, TypeVar, Unpack, overload

from memhold.client.library import options as opt
from memhold.client.library.calls import Call
from memhold.errors import Invalid
from memhold.schemas.board import Board
from memhold.schemas.briefing import ContextReply, Profile
from memhold.schemas.conflicts import Dismissal, MemoryChecked, NamespacesChecked
from memhold.schemas.editing import ForgetReply, LinkReply, PinReply, RelatedReply, SaveReply, UpdateReply
from memhold.schemas.end_users import EndUserToken
from memhold.schemas.exporting import ExportPage
from memhold.schemas.governance import BulkEraseReply
from memhold.schemas.reading import MemoryReply
from memhold.schemas.review import ApprovalReply, OfferReply, ProposalList, RejectionReply
from memhold.schemas.search import RebuildReply, SearchReply
from memhold.schemas.status import Status
from memhold.schemas.timeline import TimelineReply
from memhold.schemas.upkeep import FeedbackReply, FeedbackVerdict, Sweep, SweepUndone

P = ParamSpec("P")
R = TypeVar("R")

Reviewed = ProposalList | ApprovalReply | RejectionReply | OfferReply | Dismissal
# Sent twice, these could post twice, or fail because the first attempt succeeded.
_NOT_REPEATABLE = ("memory_review", "memory_sweep", "team_board")


class _Blocking(Protocol):
    awaited: Literal[False]


class _Awaiting(Protocol):
    awaited: Literal[True]


class sent(Generic[P, R]):
    """Makes a method that describes a `Call` send it. It returns the reply, or on `AsyncClient` a coroutine for it."""

    def __init__(self, describe: Callable[Concatenate[Any, P], Call[R]]) -> None:
        self._describe = describe

    @overload
    def __get__(self, client: _Blocking, owner: type) -> Callable[P, R]: ...
    @overload
    def __get__(self, client: _Awaiting, owner: type) -> Callable[P, Coroutine[Any, Any, R]]: ...
    def __get__(self, client: Any, owner: type) -> Callable[P, Any]:
        if client is None:  # for help() and documentation tools
            return self._describe  # type: ignore[return-value]
        describe = self._describe.__get__(client)

        def blocking(*args: P.args, **kwargs: P.kwargs) -> Any:
            return client.send(describe(*args, **kwargs))

        async def awaiting(*args: P.args, **kwargs: P.kwargs) -> Any:
            return await client.send(describe(*args, **kwargs))

        return functools.wraps(describe)(awaiting if client.awaited else blocking)


def _tool(name: str, reply: Any, /, **arguments: Any) -> Call[Any]:
    repeatable = name not in _NOT_REPEATABLE or arguments.get("action") == "list"
    return Call(f"/tools/{name}", arguments, reply, repeatable)


def saving(memory: str | opt.NewMemory) -> Call[SaveReply]:
    return _tool("memory_save", SaveReply, **({"content": memory} if isinstance(memory, str) else memory))


def getting(id: int) -> Call[MemoryReply]:
    return _tool("memory_get", MemoryReply, id=id)


class Methods:
    """docs/tools.md describes each tool's arguments and result."""

    @sent
    def save(self, content: str, **options: Unpack[opt.SaveOptions]) -> Call[SaveReply]:
        """Saves a memory. However often the call is retried, it is saved once."""
        return _tool("memory_save", SaveReply, content=content, **options)

    @sent
    def search(self, query: str, **options: Unpack[opt.SearchOptions]) -> Call[SearchReply]:
        """Finds memories by keyword and by meaning, best first."""
        return _tool("memory_search", SearchReply, query=query, **options)

    @sent
    def get(self, id: int, **options: Unpack[opt.GetOptions]) -> Call[MemoryReply]:
        """Reads a whole memory."""
        return _tool("memory_get", MemoryReply, id=id, **options)

    @sent
    def timeline(self, **options: Unpack[opt.TimelineOptions]) -> Call[TimelineReply]:
        """One page of memories, newest first. `iter_timeline` goes through all pages."""
        return _tool("memory_timeline", TimelineReply, **options)

    @sent
    def update(self, id: int, **options: Unpack[opt.UpdateOptions]) -> Call[UpdateReply]:
        """Edits, moves or brings back a memory."""
        return _tool("memory_update", UpdateReply, id=id, **options)

    @sent
    def forget(self, id: int, *, erase: bool = False) -> Call[ForgetReply]:
        """Hides a memory, or with `erase` removes it and its history for good."""
        return _tool("memory_forget", ForgetReply, id=id, erase=erase)

    @sent
    def pin(self, id: int, *, pinned: bool = True) -> Call[PinReply]:
        """Keeps a memory from fading."""
        return _tool("memory_pin", PinReply, id=id, pinned=pinned)

    @sent
    def link(
        self, source_id: int, target_id: int, relation: str = "related", *, remove: bool = False
    ) -> Call[LinkReply]:
        """Links two memories."""
        return _tool(
            "memory_link", LinkReply, source_id=source_id, target_id=target_id, relation=relation, remove=remove
        )

    @sent
    def related(self, id: int, *, depth: int | None = None, limit: int | None = None) -> Call[RelatedReply]:
        """Follows a memory's links."""
        return _tool("memory_related", RelatedReply, id=id, depth=depth, limit=limit)

    @sent
    def context(self, query: str = "", **options: Unpack[opt.ContextOptions]) -> Call[ContextReply]:
        """Text for a prompt, within a budget of tokens."""
        return _tool("memory_context", ContextReply, query=query, **options)

    @sent
    def status(self) -> Call[Status]:
        """Who the caller is, what it can reach, and whether all is well."""
        return _tool("memory_status", Status)

    @sent
    def profile_get(self, *, token_budget: int | None = None) -> Call[Profile]:
        """The preferences and decisions in force."""
        return _tool("profile_get", Profile, token_budget=token_budget)

    @sent
    def profile_update(self, content: str, *, title: str = "", supersedes: Sequence[int] = ()) -> Call[SaveReply]:
        """Saves a preference."""
        return _tool("profile_update", SaveReply, content=content, title=title, supersedes=supersedes)

    @sent
    def feedback(self, id: int, verdict: FeedbackVerdict) -> Call[FeedbackReply]:
        """Says whether a memory helped."""
        return _tool("memory_feedback", FeedbackReply, id=id, verdict=verdict)

    @sent
    def check_contradictions(
        self, id: int | None = None, **options: Unpack[opt.CheckOptions]
    ) -> Call[MemoryChecked | NamespacesChecked]:
        """Memories that seem to disagree with this one, or with each other."""
        return _tool("memory_check_contradictions", MemoryChecked if id else NamespacesChecked, id=id, **options)

    @sent
    def sweep(self, **options: Unpack[opt.SweepOptions]) -> Call[Sweep | SweepUndone]:
        """Previews the archiving of faded memories, does it, or takes it back."""
        return _tool("memory_sweep", SweepUndone if options.get("undo") else Sweep, **options)

    @sent
    def rebuild(self, *, namespace: str | None = None) -> Call[RebuildReply]:
        """Builds the search index again."""
        return _tool("memory_rebuild", RebuildReply, namespace=namespace)

    @sent
    def review(
        self,
        action: Literal["list", "approve", "reject", "offer", "dismiss"] = "list",
        **options: Unpack[opt.ReviewOptions],
    ) -> Call[Reviewed]:
        """Lists and decides on proposals, or dismisses a conflict."""
        return _tool("memory_review", Reviewed, action=action, **options)

    @sent
    def team_board(
        self, action: Literal["list", "claim", "release", "notice"] = "list", **options: Unpack[opt.BoardOptions]
    ) -> Call[Board]:
        """Claims on files and tasks, and notices."""
        return _tool("team_board", Board, action=action, **options)

    @sent
    def call(self, tool: str, /, **arguments: Any) -> Call[dict[str, Any]]:
        """Any tool by its name, with its result as plain JSON."""
        if not re.fullmatch("[a-z_]{1,64}", tool):
            raise Invalid(f"{tool[:80]!a} is not the name of a tool, such as memory_save.")
        return _tool(tool, dict[str, Any], **arguments)

    @sent
    def export_page(self, *, after: int = 0, namespaces: Sequence[str] | None = None) -> Call[ExportPage]:
        """One page of `export`."""
        return Call("/export/page", {"after": after, "namespaces": namespaces}, ExportPage)

    @sent
    def mint_token(self, *, expires_in: int | None = None, read_only: bool = False) -> Call[EndUserToken]:
        """After `for_user`: a token for that end user alone. It lasts `expires_in` seconds, 15 minutes by default."""
        return Call("/end-user/token", {"expires_in": expires_in, "read_only": read_only}, EndUserToken)

    @sent
    def erase_all(self) -> Call[BulkEraseReply]:
        """After `for_user`: removes all of that end user's memories and their history, for good."""
        return Call("/end-user/erase", {}, BulkEraseReply)
