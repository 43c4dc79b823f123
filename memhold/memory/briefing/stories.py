"""Drafts in Markdown, assembled from memories: a standup, a pull request description or a decision record.

Nothing is reworded or inferred. A memory's type decides its section, and every statement cites its id.
"""

import re
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta, tzinfo

from memhold.auth.principals import Principal
from memhold.errors import Invalid, NotFound
from memhold.memory.core import views
from memhold.memory.core.filters import selection_of, zone_name
from memhold.memory.core.services import Services
from memhold.memory.core.visibility import find, find_previews
from memhold.memory.editing.links import trail
from memhold.memory.editing.supersession import predecessors, successors
from memhold.memory.team import board_views
from memhold.periods import zone
from memhold.schemas.briefing import Story, StoryRequest
from memhold.schemas.editing import RelatedMemory
from memhold.storage.interface import Tx
from memhold.storage.records import Memory, Selection
from memhold.storage.vault import listing
from memhold.storage.vault.board import Entry
from memhold.text.quoting import printable, shorten

CANDIDATES = 1000
_ITEM_LENGTH = 300
_DECISION_LENGTH = 4000
_SECTIONS = {
    "standup": {
        "Done": ("project", "note"),
        "Decided": ("decision",),
        "Learned": ("observation", "research", "antipattern"),
        "Next": ("handoff",),
    },
    "pr": {
        "What changed": ("project", "note"),
        "Why": ("decision",),
        "What we found": ("observation", "research"),
        "What did not work": ("antipattern",),
        "Follow-ups": ("handoff",),
    },
}


@dataclass
class _Draft:
    zone: tzinfo
    lines: list[str] = field(default_factory=list)
    cited: dict[int, Memory] = field(default_factory=dict)
    omitted: int = 0

    def day(self, moment: float) -> date:
        return datetime.fromtimestamp(moment, self.zone).date()

    def cite(self, memory: Memory) -> str:
        """The id is set as code, because a code host would link a bare #12 to its issue 12."""
        self.cited[memory.id] = memory
        return f"(`#{memory.id}`, {_plain(memory.author.name)}, {self.day(memory.occurred_at)})"

    def item(self, memory: Memory) -> str:
        title, content = " ".join(memory.title.split()), " ".join(memory.content[: 4 * _ITEM_LENGTH].split())
        text = content if content.startswith(title) else f"{title}: {content}"
        return f"- {_plain(shorten(text, _ITEM_LENGTH + len(title)))} {self.cite(memory)}"

    def section(self, heading: str, lines: list[str]) -> None:
        if lines:
            self.lines += ["", f"## {heading}", "", *lines]


def draft(services: Services, principal: Principal, request: StoryRequest) -> Story:
    if request.id and request.kind != "decision":
        raise Invalid("`id` goes with a decision record only. Choose memories by session, tags or time.")
    now, story = services.clock(), _Draft(zone(zone_name(principal, request)))
    write = {"standup": _standup, "pr": _pull_request, "decision": _decision_record}[request.kind]
    with services.vault(principal).read() as tx:
        selection = selection_of(tx, principal, request, now)
        write(tx, principal, request, selection, story)
    warnings = []
    if private := [f"#{m.id}" for m in story.cited.values() if principal.access.is_private(m.namespace)]:
        warnings.append(f"This draft quotes private memories ({', '.join(private)}). Read it before you share it.")
    if story.omitted:
        warnings.append(f"{story.omitted} older memories were left out. Raise `limit`, or narrow the filters.")
    return Story(kind=request.kind, text="\n".join(story.lines), ids=list(story.cited), warnings=warnings)


def _standup(tx: Tx, principal: Principal, request: StoryRequest, selection: Selection, story: _Draft) -> None:
    today = story.day(selection.now)
    if selection.after is None:
        last = today if selection.before is None else story.day(selection.before)
        # Saturday, Sunday and Monday all look back to Friday.
        first = last - timedelta({0: 3, 6: 2}.get(last.weekday(), 1))
        selection = replace(
            selection, after=datetime(first.year, first.month, first.day, tzinfo=story.zone).timestamp()
        )
    story.lines += [f"# Standup, {today}", "", f"Since {story.day(selection.after or 0)}."]
    _sections(tx, principal, request, selection, story)
    claims = [
        f"- {_plain(entry.subject + (entry.text and ': ' + entry.text))} (claimed by {_plain(entry.author.name)})"
        for entry in board_views.current(tx, principal, selection.now, request.namespace)
        if entry.kind != "notice"
        and not principal.access.is_private(entry.namespace)
        and _is_wanted(principal, request, entry)
    ]
    story.section("In progress", claims[: request.limit])
    if not story.cited and not claims:
        raise NotFound("Nothing to report: no memories match. Look further back with `after`, or pass `everyone`.")


def _pull_request(tx: Tx, principal: Principal, request: StoryRequest, selection: Selection, story: _Draft) -> None:
    if not (request.session or request.tags or request.after):
        raise Invalid("Say which work the pull request holds: give `session`, `tags` or `after`.")
    _sections(tx, principal, request, selection, story)
    if not story.cited:
        raise NotFound("No memories match. Check `session`, `tags` and `after`, or pass `everyone`.")
    story.lines.insert(0, f"# {_plain(views.title_of(next(iter(story.cited.values()))))}")


def _sections(tx: Tx, principal: Principal, request: StoryRequest, selection: Selection, story: _Draft) -> None:
    sections = _SECTIONS[request.kind]
    types = selection.content_types or tuple(kind for kinds in sections.values() for kind in kinds)
    found = listing.newest(tx, replace(selection, content_types=types), CANDIDATES)
    wanted = [memory for memory in found if _is_wanted(principal, request, memory)]
    chosen = wanted[: request.limit][::-1]
    story.omitted = len(wanted) - len(chosen)
    for heading, kinds in sections.items():
        story.section(heading, [story.item(memory) for memory in chosen if memory.content_type in kinds])
    if len(found) == CANDIDATES:
        story.lines += ["", f"Only the newest {CANDIDATES:,} memories were looked at. Narrow the filters for the rest."]


def _is_wanted(principal: Principal, request: StoryRequest, work: Memory | Entry) -> bool:
    """By default the work of the caller's user, through any of their agents."""
    if request.author:
        return work.author.name == request.author
    if request.everyone:
        return True
    return work.author.user_id == principal.user.id if principal.user else work.author == principal.author


def _decision_record(tx: Tx, principal: Principal, request: StoryRequest, selection: Selection, story: _Draft) -> None:
    if request.id:
        decision = find(tx, principal, request.id)
    elif newest := listing.newest(tx, replace(selection, content_types=("decision",)), 1):
        decision = find(tx, principal, newest[0].id)  # whole
    else:
        raise NotFound("No decision matches. Give its `id`, or save one with content_type=decision.")
    later, earlier = successors(tx, principal, decision), predecessors(tx, principal, decision)
    state = views.state_of(decision, selection.now)
    status = "Accepted" if state == "live" else state.capitalize()
    story.lines += [f"# {_plain(views.title_of(decision))}", "", f"Status: {status} {story.cite(decision)}"]

    steps = trail(tx, principal, decision, 2, request.limit, selection.now)
    linked = find_previews(tx, principal, {step.id for step in steps} - {memory.id for memory in later + earlier})
    parts: dict[str, list[str]] = {"Context": [], "Alternatives": [], "Consequences": []}
    for step in steps:
        if memory := linked.pop(step.id, None):
            parts[_part_of_record(step, memory, decision)].append(story.item(memory))
    story.section("Context", parts["Context"])
    paragraphs = shorten(decision.content.strip(), _DECISION_LENGTH).splitlines()
    story.section("Decision", [f"> {_plain(line)}".rstrip() for line in paragraphs])
    story.section("Alternatives", parts["Alternatives"])
    story.section("Consequences", parts["Consequences"])
    story.section("Replaces", [story.item(memory) for memory in earlier])
    story.section("Replaced by", [story.item(memory) for memory in later])


def _part_of_record(step: RelatedMemory, memory: Memory, decision: Memory) -> str:
    if memory.content_type == "antipattern" or step.relation in ("contradicts", "alternative"):
        return "Alternatives"
    caused = step.via == decision.id and step.relation == "causes" and step.direction == "out"
    return "Consequences" if caused else "Context"


def _plain(text: str) -> str:
    """One line that Markdown shows as it is: no HTML, link, image, emphasis, heading or list of its own."""
    line = re.sub(r"[\\`*\[\]<>~|]|&(?=#?\w+;)|(?<!\w)_|_(?!\w)", r"\\\g<0>", printable(" ".join(text.split())))
    return re.sub(r"^(\d*)([#+=-]|(?<=\d)[.)](?= ))", r"\1\\\2", line)
