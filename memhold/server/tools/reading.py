"""The tools that read memories, apart from search."""

from memhold.memory.briefing import profile
from memhold.memory.editing import links
from memhold.memory.reading import get, timeline
from memhold.memory.upkeep import status
from memhold.schemas.base import Arguments
from memhold.schemas.briefing import Profile, ProfileRequest
from memhold.schemas.editing import RelatedMemory, RelatedReply, RelatedRequest
from memhold.schemas.reading import GetRequest, MemoryReply
from memhold.schemas.status import Status
from memhold.schemas.timeline import TimelineReply, TimelineRequest
from memhold.server.tools.tool import Tool
from memhold.text.quoting import NOTICE, frame, quote


def _linked(entry: RelatedMemory) -> str:
    near, far = f"#{entry.via}", f"#{entry.id}"
    source, target = (near, far) if entry.direction == "out" else (far, near)
    return quote(dict(entry), entry.snippet, link=f"{source} {entry.relation} {target}")


def _memory(result: MemoryReply) -> str:
    details = ["revision", "session", "key", "source", "created_at", "expires_at", "superseded_by", "supersedes"]
    extra = {name: getattr(result, name) for name in [*details, "conflicts", "fades_at"]}
    extra["feedback"] = [f"{count} {verdict}" for verdict, count in result.feedback if count]
    if result.revision > 1:
        extra |= {"updated_at": result.updated_at, "updated_by": result.updated_by}
    lines = [NOTICE, quote(dict(result), result.content, **extra)]
    if result.revision != result.current_revision:
        lines.append(f"This is an earlier revision. The current one is {result.current_revision}.")
    if result.next_offset is not None:
        lines.append(f"There is more: pass offset={result.next_offset}.")
    if result.chain:
        lines += [
            "Corrections, oldest first:",
            *(quote(dict(entry), "", valid_until=entry.valid_until) for entry in result.chain),
        ]
    if result.links:
        lines += ["Linked:", *map(_linked, result.links)]
    if history := result.history:
        lines += [
            "Revisions (pass `revision` to read one):",
            *(frame("revision", dict(entry), "") for entry in history),
        ]
    return "\n".join(lines)


def _timeline(page: TimelineReply) -> str:
    if not page.results:
        return "No memories match. Try fewer filters; memory_status lists the namespaces that you may read."
    lines = [f"{len(page.results)} of {page.total}, newest first. {NOTICE}"]
    lines += [quote(entry.as_json(), entry.snippet) for entry in page.results]
    if page.next_cursor:
        lines.append(f"For more, pass cursor={page.next_cursor}")
    return "\n".join(lines)


def _related(reply: RelatedReply) -> str:
    if not reply.results:
        return f"Nothing is linked to #{reply.id}. memory_search finds similar memories; memory_link joins them."
    more = ["There are more: raise `limit`."] if reply.more else []
    return "\n".join([NOTICE, *map(_linked, reply.results), *more])


def _status(result: Status) -> str:
    places = [f"{name} ({n.level}, {n.memories})" for name, n in result.namespaces.items()]
    if result.more_namespaces:
        places.append(f"and {result.more_namespaces} more")
    noun = "memory" if result.total == 1 else "memories"
    lines = [
        f"{result.verdict}: {result.next_step}",
        f"Tenant {result.tenant}, agent {result.agent}, user {result.user or 'none'}.",
        f"{result.total} {noun} readable, {result.pending_embeddings} waiting to be embedded.",
        f"Namespaces (level, memories): {', '.join(places) or 'none'}.",
        "This credential only reads." if result.read_only else f"Saves go to {result.default_namespace}.",
    ]
    if backup := result.backup:
        lines.append(f"The backup is {backup.lag_seconds} seconds behind.")
    return "\n".join(lines)


def _profile(result: Profile) -> str:
    lines = [NOTICE]
    for heading, entries in (("Preferences", result.preferences), ("Decisions", result.decisions)):
        lines.append(f"{heading}:{'' if entries else ' none'}")
        lines += [quote(dict(entry), entry.content) for entry in entries]
    if result.omitted:
        lines.append(f"{result.omitted} more did not fit: raise token_budget, or use memory_timeline.")
    return "\n".join(lines)


TOOLS = [
    Tool(
        name="memory_get",
        title="Read a memory",
        description="Read one memory whole, with its corrections and links.",
        arguments=GetRequest,
        run=get.get,
        render=_memory,
    ),
    Tool(
        name="memory_timeline",
        title="List memories",
        description="List memories newest first, a page at a time.",
        arguments=TimelineRequest,
        run=timeline.timeline,
        render=_timeline,
    ),
    Tool(
        name="memory_related",
        title="Follow links",
        description="List the memories linked to one, and those that it corrects or that correct it.",
        arguments=RelatedRequest,
        run=links.related,
        render=_related,
    ),
    Tool(
        name="memory_status",
        title="Memory status",
        description="Who you are, your namespaces and rights, and whether the memory is healthy.",
        arguments=Arguments,
        run=status.status,
        render=_status,
    ),
    Tool(
        name="profile_get",
        title="Read the profile",
        description="Standing preferences and decisions, your own user's first.",
        arguments=ProfileRequest,
        run=profile.get,
        render=_profile,
    ),
]
