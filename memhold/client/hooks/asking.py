"""When a hook asks the agent to save what it learnt, and in what words.

`python -m benchmarks.captures` measures both on real conversations. Measure again after changing either.
"""

import json

from memhold.client.hooks.conversation import Conversation
from memhold.client.hooks.saves import ASKED_TAG, placement
from memhold.client.project import Project

EDITS = 8
TURNS = 10
TURNS_BETWEEN = 5
MOST_REQUESTS = 3

_REQUEST = (
    "{when}: will a teammate need anything from this conversation in a month that the code, comments and commits "
    "do not say? Look for a hard-to-find cause, a trap that will recur, a bug or limit left unfixed, an option "
    "rejected and why. None is a good answer. Do not describe your changes{plan}, or turn a one-off request into a "
    "rule. Save each with memory_save as a decision, antipattern or observation, clear by itself, with its `files`; "
    "say whether you checked it, inferred it or were told. {handoff} Pass {arguments}. Then reply in one line."
)
_NEW_HANDOFF = "Only if more than committing remains, also save a `handoff`: what is done and what is left."
# The types that the agent is asked for, and the kind of capture that each is shared as.
_KINDS = {"decision": "decision", "antipattern": "correction", "observation": "fix", "handoff": "handoff"}
_OLD_HANDOFF = "If your handoff is out of date, correct it with memory_update."


def is_due(conversation: Conversation) -> bool:
    """After real work with nothing saved, and never after a turn that was trivial or answered this request."""
    turn = conversation.turn
    if conversation.times_asked >= MOST_REQUESTS or turn["asked"] or not turn["counted"]:
        return False
    if conversation.times_asked and conversation.unsaved_turns < TURNS_BETWEEN:
        return False
    return conversation.unsaved_edits >= EDITS or conversation.unsaved_turns >= TURNS


def ask(conversation: Conversation, session: str, project: Project | None, *, at_stop: bool) -> str:
    """The request, which is noted in `conversation`. Its tags keep it out of what is captured."""
    conversation.times_asked += 1
    conversation.note_saved()
    conversation.turn["asked"] = True
    text = _REQUEST.format(
        when="Before you stop" if at_stop else "Once you have dealt with this prompt",
        plan=" or the plan, which is saved" if conversation.has_plan else "",
        handoff=_OLD_HANDOFF if conversation.has_own_handoff else _NEW_HANDOFF,
        arguments=_arguments(session, project),
    )
    return f"<memhold-request>\n{text}\n</memhold-request>"


def _arguments(session: str, project: Project | None) -> str:
    """What puts the agent's saves where a capture would go."""
    arguments = placement("decision", session, project)
    given = f"session={json.dumps(session)}, tags={json.dumps([*arguments['tags'], ASKED_TAG])}"
    shared = [name for name, kind in _KINDS.items() if project and kind in project.shared]
    if not project or not shared:
        return given
    scope = f" only for the types {', '.join(shared)}"
    if shared in (list(_KINDS), list(_KINDS)[:-1]):
        scope = "" if "handoff" in shared else " except for a handoff"
    elif shared == ["handoff"]:
        scope = " for a handoff only"
    return f'{given}, and namespace="{project.namespace}"{" with propose=true" if project.propose else ""}{scope}'
