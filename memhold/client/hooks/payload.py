"""What an editor tells a hook, and how it takes an answer. All but Cursor follow Claude Code's format."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

_EVENT_NAMES = {
    "session-start": "SessionStart",
    "user-prompt-submit": "UserPromptSubmit",
    "pre-tool-use": "PreToolUse",
    "stop": "Stop",
}
# How Claude Code names a run that a program drives: `claude -p`, the SDKs, its MCP server and its GitHub action.
_UNATTENDED_ENTRY_POINTS = ("sdk", "mcp", "claude-code-github-action")
_GEMINI_TURN = ("BeforeAgent", "AfterAgent")
_LONGEST_SESSION = 200


class Payload:
    """A field that is missing or of the wrong type reads as empty."""

    def __init__(self, event: str, fields: dict[str, Any]) -> None:
        self.event = event
        self._fields = fields
        self.from_cursor = "cursor_version" in fields
        self.from_background_agent = fields.get("is_background_agent") is True  # Cursor says so only at the start
        # Codex gives each turn an id.
        self.from_claude = not (
            self.from_cursor or "turn_id" in fields or self._text("hook_event_name") in _GEMINI_TURN
        )
        self.source = self._text("source")
        self.tool_input = fields.get("tool_input")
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

    @property
    def can_ask(self) -> bool:
        """Whether this is the editor's moment for asking the agent to save.

        Claude Code and Cursor can carry on after a stop. Gemini CLI and Codex would have to reject the reply to do so,
        and do not say whether a person is there, so their request comes with the next prompt.
        """
        fields = self._fields
        if fields.get("stop_hook_active") or fields.get("loop_count") or fields.get("permission_mode") == "plan":
            return False
        if self.from_cursor:
            return self.event == "stop" and fields.get("status") == "completed"
        return self.event == ("stop" if self.from_claude else "user-prompt-submit")

    def is_unattended(self, environment: Mapping[str, str]) -> bool:
        """True in a run whose last words a program reads, which a request would replace."""
        return environment.get("CI", "").lower() not in ("", "0", "false") or environment.get(
            "CLAUDE_CODE_ENTRYPOINT", ""
        ).startswith(_UNATTENDED_ENTRY_POINTS)

    def adding(self, context: str) -> dict[str, object]:
        """The answer that puts `context` before the model."""
        if self.from_cursor and self.event == "stop":
            return {"followup_message": context}
        if self.from_cursor:
            return {"additional_context": context} | ({"continue": True} if self.event != "session-start" else {})
        name = self._text("hook_event_name") or _EVENT_NAMES[self.event]
        return {"hookSpecificOutput": {"hookEventName": name, "additionalContext": context}}

    def _text(self, *names: str) -> str:
        return next((value for value in map(self._fields.get, names) if value and isinstance(value, str)), "")
