"""What the hooks remember about one conversation from one call to the next."""

import hashlib
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypedDict

from memhold.client.hooks.echoes import Echoes
from memhold.client.private_files import NewerFormat, locked, read_record, write_record
from memhold.errors import Invalid

_KEEP_SECONDS = 90 * 86400


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


class Turn(TypedDict):
    """One prompt, and what the agent has done about it so far."""

    words: list[str]  # the prompt's words of substance
    question: bool  # the prompt only asks something, and nothing has been edited
    used_tools: bool
    edited: bool
    reply: str
    counted: bool  # it is more than trivial, and has been added to `unsaved_turns`
    asked: bool  # the agent has been asked to save


def new_turn() -> Turn:
    return Turn(words=[], question=False, used_tools=False, edited=False, reply="", counted=False, asked=False)


class Conversation:
    """Every text in here has been redacted."""

    def __init__(self, path: Path | None = None) -> None:
        self._path = path
        self.started = time.time()
        self.offsets: dict[str, int] = {}  # how far each transcript has been read
        self.since = ""  # messages before this time belong to the conversation that this one was forked from
        self.shown: list[int] = []  # memories that the model has been given
        self.recalled: list[list[int]] = []
        self.captured: list[list[int]] = []
        self.ahead: list[str] = []  # digests of messages taken from a payload before the transcript had them
        self.prompts: list[str] = []  # those of the turn under way
        self.last_reply = ""
        self.requests: list[str] = []  # the first one and the latest few
        self.files: list[str] = []
        self.handoff = ""  # digest of the last handoff queued
        self.has_own_handoff = False  # the agent has saved one
        self.has_task = False  # something has been ordered or edited, so a mere question is now an aside
        self.earlier_replies: list[str] = []  # where the work stood before this turn
        self.asides = 0  # side questions in a row, before this turn
        self.has_plan = False  # an accepted plan has been captured
        self.committed = False  # the agent has run `git commit` since its last edit
        self.turn = new_turn()
        self.unsaved_edits = 0
        self.unsaved_turns = 0
        self.saved_at = self.started  # when the agent last saved, or was asked to
        self.times_asked = 0
        self.unattended = False  # the editor said at the start that no person is there

    def note_saved(self) -> None:
        self.unsaved_edits, self.unsaved_turns, self.saved_at = 0, 0, time.time()

    def note_recalled(self, text: str, ids: list[int]) -> None:
        Echoes(self.recalled).add(text)
        self.shown = sorted({*self.shown, *ids})

    def save(self) -> None:
        if self._path:
            write_record(self._path, {name: value for name, value in vars(self).items() if name != "_path"})


@contextmanager
def open_conversation(folder: Path, session: str, until: float) -> Iterator[Conversation]:
    """Holds the conversation's lock, since an editor may run two of its hooks at once."""
    path = folder / "conversations" / f"{digest(session)}.json"
    with locked(path.with_suffix(".lock"), until):
        conversation = Conversation(path)
        try:
            record = read_record(path) or {}
            if record.get("last_reply") and "turn" not in record:  # it began under 0.1.0
                record |= {"has_task": bool(record.get("requests")), "earlier_replies": [record["last_reply"]]}
            vars(conversation).update(record)
        except NewerFormat:
            raise
        except Invalid:
            pass  # start afresh: the server merges whatever is then captured a second time
        yield conversation


def drop_old_conversations(folder: Path) -> None:
    cutoff = time.time() - _KEEP_SECONDS
    for path in (folder / "conversations").glob("*.json"):
        with suppress(OSError):
            if path.stat().st_mtime < cutoff:
                path.unlink()
                path.with_suffix(".lock").unlink()
