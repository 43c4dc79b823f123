"""What an editor tells a hook, and how it takes an answer. All but Cursor follow Claude Code's format."""

from pathlib import Path
from typing import Any

_EVENT_NAMES = {"session-start": "SessionStart", "user-prompt-submit": "UserPromptSubmit"}
_LONGEST_SESSION = 200


class Payload:
    """A field that is missing or of the wrong type reads as empty."""

    def __init__(self, event: str, fields: dict[str, Any]) -> None:
        self.event = event
        self._fields = fields
        self.from_cursor = "cursor_version" in fields
        self.source = self._text("source")
        self.prompt = self._text("prompt")
        self.reply = self._text("last_assistant_message", "prompt_response", "text")
        # Cursor's transcript has no documented format, and its payloads hold the whole turn.
        self.transcript = "" if self.from_cursor else self._text("transcript_path")
        self.session = (self._text("conversation_id", "session_id") or Path(self.transcript).stem)[:_LONGEST_SESSION]

    @property
    def folder(self) -> Path:
        match self._fields.get("workspace_roots"):
            case [str(root), *_]:
                return Path(root[1:] if root[2:3] == ":" else root)  # a Windows folder comes as /c:/code
        return Path(self._text("cwd") or ".")

    def adding(self, context: str) -> dict[str, object]:
        """The answer that puts `context` before the model."""
        if self.from_cursor:
            return {"additional_context": context} | ({"continue": True} if self.event != "session-start" else {})
        name = self._text("hook_event_name") or _EVENT_NAMES[self.event]
        return {"hookSpecificOutput": {"hookEventName": name, "additionalContext": context}}

    def _text(self, *names: str) -> str:
        return next((value for value in map(self._fields.get, names) if value and isinstance(value, str)), "")
