"""What each hook does."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from memhold.client import sharing
from memhold.client.hooks import asking, file_notes, matching
from memhold.client.hooks.conversation import Conversation, drop_old_conversations, open_conversation
from memhold.client.hooks.echoes import Echoes
from memhold.client.hooks.payload import Payload
from memhold.client.hooks.prose import clean
from memhold.client.hooks.saves import send_save
from memhold.client.hooks.spool import Spool
from memhold.client.http import Client
from memhold.client.identity import Identity
from memhold.client.project import Project
from memhold.client.transports import through_urllib
from memhold.errors import Forbidden, MemholdError
from memhold.text.quoting import NOTICE, quote
from memhold.text.secrets import redact

T = TypeVar("T")

# At four characters a token this stays under the 10,000 characters that Claude Code passes on whole.
PRIMER_TOKENS = 2000
_MAX_PROMPTS = 5
# The part of a hook's time that confirming the project's name may take.
_PROJECT_TIME_SHARE = 0.5
_CATCH_UP_SECONDS = 0.7


class Hook:
    """One call. `deadline` is a monotonic time, and `emit` prints the reply to the editor.

    With `asks`, it may ask the agent to save what it learnt.
    """

    def __init__(
        self,
        payload: Payload,
        identity: Identity,
        deadline: float,
        emit: Callable[[dict[str, object]], None],
        *,
        asks: bool = True,
    ) -> None:
        self._payload = payload
        self._identity = identity
        self._deadline = deadline
        self._emit = emit
        self._asks = asks
        self._session = payload.session
        self._project = identity.project(payload.folder, self._seconds_left * _PROJECT_TIME_SHARE, through_urllib)
        self._spool = Spool(identity.folder)

    def run(self) -> None:
        handlers = {
            "session-start": self._start,
            "user-prompt-submit": self._prompt,
            "pre-tool-use": self._edit,
            "stop": self._stop,
            "session-end": self._end,
        }
        handlers[self._payload.event]()

    def _start(self) -> None:
        with self._conversation() as conversation:
            if self._payload.source == "fork" and not conversation.offsets:
                conversation.since = _now()
                conversation.save()
            if self._payload.from_background_agent:
                conversation.unattended = True
                conversation.save()
            # First, so that the primer holds what was captured during an outage.
            self._catch_up()
            primer = self._primer()
            self._inject(conversation, self._with_destination(primer), primer["ids"])
        drop_old_conversations(self._identity.folder)

    def _with_destination(self, primer: dict[str, Any]) -> str:
        """The primer's text, with a true line on where captures go: the server has not seen the project file."""
        text: str = primer["text"] if primer["text"].startswith("<") else ""  # an empty primer has no frame
        project = self._project
        if project is None:
            return text
        if text and primer.get("sharing") and project.capture and not project.overrules and project.propose is None:
            return text
        destination = sharing.Destination(frozenset(), False, "Captures are off (.memhold.toml).")
        if project.capture:
            destination = self._destination(project)
        if not text:
            return f"<memhold-context>\n{destination.text}\n</memhold-context>" if destination.shared else ""
        if primer.get("sharing"):
            return text.replace(primer["sharing"], destination.text, 1)
        return text.replace(NOTICE, f"{NOTICE}\n{destination.text}", 1)

    def _destination(self, project: Project) -> sharing.Destination:
        return self._reach(lambda client: sharing.ask(client, sharing.question(project)))

    def _primer(self) -> dict[str, Any]:
        mode = "resume" if self._payload.source in ("resume", "compact") else "brief"
        namespace = self._project.namespace if self._project else None
        try:
            return self._call("memory_context", mode=mode, namespace=namespace, token_budget=PRIMER_TOKENS)
        except MemholdError as refusal:
            if refusal.code != Forbidden.code or namespace is None:
                raise
            return self._call("memory_context", mode=mode, token_budget=PRIMER_TOKENS)

    def _prompt(self) -> None:
        prompt = clean(self._payload.prompt)
        with self._conversation() as conversation:
            if self._captures:
                conversation.prompts = [*conversation.prompts, prompt][-_MAX_PROMPTS:]
                conversation.save()
            hits = self._matches(prompt, conversation)
            quoted = [quote(hit, hit["snippet"], section=hit.get("section")) for hit in hits]
            recall = "\n".join(["<memhold-recall>", NOTICE, *quoted, "</memhold-recall>"]) if hits else ""
            self._inject(conversation, recall, [hit["id"] for hit in hits], self._request(conversation))
        self._catch_up()

    def _edit(self) -> None:
        project, payload = self._project, self._payload
        if project is None or not (paths := file_notes.edited_paths(payload.tool_input, payload.folder, project)):
            return
        found = self._call("memory_timeline", files=paths, limit=file_notes.CANDIDATES)["results"]
        if notes := file_notes.chosen(found, paths, project):
            with self._conversation() as conversation:
                notes = [note for note in notes if note["id"] not in conversation.shown]
                self._inject(conversation, file_notes.framed(notes, paths), [note["id"] for note in notes])

    def _stop(self) -> None:
        # If the captures cannot be delivered this raises, and the agent is not sent to a server that is away.
        self._end()
        if self._payload.can_ask:
            with self._conversation() as conversation:
                self._inject(conversation, "", [], self._request(conversation))

    def _end(self) -> None:
        self._capture()
        self._deliver(self._deadline)

    def _request(self, conversation: Conversation) -> str:
        """The request to save, if this is the moment for it."""
        allowed = self._asks and self._captures and (self._project is None or self._project.ask)
        if not (allowed and self._payload.can_ask and asking.is_due(conversation)) or conversation.unattended:
            return ""
        if project := self._project:
            destination = self._destination(project)
            project = project._replace(shared=destination.shared, propose=destination.propose)
        return asking.ask(conversation, redact(self._session).text, project, at_stop=self._payload.event == "stop")

    def _matches(self, prompt: str, conversation: Conversation) -> list[dict[str, Any]]:
        found = self._reach(lambda client: matching.recall(client, prompt, self._project, redact(self._session).text))
        recalled = Echoes(conversation.recalled)
        return [hit for hit in found if hit["id"] not in conversation.shown and not recalled.holds(hit["snippet"])]

    def _inject(self, conversation: Conversation, recalled: str, ids: list[int], request: str = "") -> None:
        """Call it at most once, since an editor takes one answer from a hook."""
        if recalled or request:
            self._emit(self._payload.adding("\n\n".join(filter(None, [recalled, request]))))
            conversation.note_recalled(recalled, ids)
            conversation.save()

    def _capture(self) -> None:
        from memhold.client.hooks import tool_traffic
        from memhold.client.hooks.capture import capture_save, captures_in
        from memhold.client.hooks.handoff import handoff_save
        from memhold.client.hooks.turns import new_messages

        if not self._captures or not self._session:
            return
        session = redact(self._session).text
        with self._conversation() as conversation:
            Echoes(conversation.recalled).extend(tool_traffic.since(self._identity.folder, conversation.started))
            # Without a transcript that shows tool calls, only the bridge knows of the agent's saves.
            if not self._payload.from_claude and tool_traffic.last_save(self._identity.folder) > conversation.saved_at:
                conversation.note_saved()
            # The position moves only once the captures are in the spool, so a hook that is cut short loses nothing.
            for messages in new_messages(conversation, self._payload):
                for capture, message in captures_in(messages, conversation):
                    self._spool.add(capture_save(capture, session, self._project, message.at or _now()))
                if handoff := handoff_save(conversation, session, self._project, _now()):
                    self._spool.add(handoff)
                conversation.save()

    def _catch_up(self) -> None:
        """Sends waiting captures briefly, so that time is left for recall. The next stop reports any failure."""
        with suppress(MemholdError):
            self._deliver(min(self._deadline, time.monotonic() + _CATCH_UP_SECONDS))

    def _deliver(self, until: float) -> None:
        self._spool.deliver(
            lambda save: self._reach(lambda client: send_save(client, save, self._identity.agent)), until
        )

    def _call(self, tool: str, /, **arguments: Any) -> dict[str, Any]:
        return self._reach(lambda client: client.tool(tool, **arguments).result)

    def _reach(self, call: Callable[[Client], T]) -> T:
        return self._identity.reach(call, self._seconds_left, through_urllib)

    @property
    def _seconds_left(self) -> float:
        return max(0.05, self._deadline - time.monotonic())

    @contextmanager
    def _conversation(self) -> Iterator[Conversation]:
        if not self._session:
            yield Conversation()
            return
        with open_conversation(self._identity.folder, self._session, self._deadline) as conversation:
            yield conversation

    @property
    def _captures(self) -> bool:
        return self._project is None or self._project.capture


def _now() -> str:
    now = time.time()
    return f"{time.strftime('%Y-%m-%dT%H:%M:%S', time.gmtime(now))}.{int(now % 1 * 1000):03}Z"
