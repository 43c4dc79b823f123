"""Where each supported editor keeps its settings, and in what shape."""

import shutil
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from memhold.client import config

NAMES = (
    *("claude-code", "claude-desktop", "cursor", "vscode", "windsurf", "codex", "gemini-cli", "zed"),
    *("cline", "roo-code", "continue", "jetbrains", "opencode"),
)
ALIASES = {"code": "vscode", "vs-code": "vscode", "gemini": "gemini-cli", "roo": "roo-code", "junie": "jetbrains"}

_TURN_EVENTS = {"SessionStart": "session-start", "UserPromptSubmit": "user-prompt-submit", "Stop": "stop"}
_END_EVENT = {"SessionEnd": "session-end"}


@dataclass(frozen=True)
class Machine:
    home: Path
    platform: str
    environment: Mapping[str, str]

    @classmethod
    def here(cls) -> "Machine":
        return cls(Path.home(), sys.platform, config.environment())

    def folder(self, variable: str, default: Path) -> Path:
        return Path(self.environment.get(variable) or default)

    @property
    def app_settings(self) -> Path:
        """Where desktop applications keep their settings."""
        if self.platform == "win32":
            return self.folder("APPDATA", self.home / "AppData/Roaming")
        if self.platform == "darwin":
            return self.home / "Library/Application Support"
        return self.folder("XDG_CONFIG_HOME", self.home / ".config")


@dataclass(frozen=True)
class Hooks:
    file: Path
    events: Mapping[str, str]
    """Which of memhold's events to run for each of the editor's."""
    ticks_per_second: int = 1
    """The unit of its `timeout` field."""
    powershell: bool = False
    without_shell: bool = False
    """Lists a hook's arguments in `args`, for an editor whose shell depends on what is installed."""
    editing_tools: str = ""
    """A regular expression for the tools that change a file, which `pre-tool-use` runs for."""
    added_later: tuple[str, ...] = ()
    """Events that 0.1.0 did not install. The others work without them."""
    flat: bool = False
    """Cursor's shape: the file has a version, and an event lists its commands without groups around them."""


@dataclass(frozen=True)
class Editor:
    name: str
    title: str
    file: Path
    folder: Path
    """Exists once the editor has run."""
    program: str | None = None
    section: str = "mcpServers"
    fields: Mapping[str, object] = field(default_factory=dict)
    """What its entry for a server holds beside `command` and `args`."""
    hooks: Hooks | None = None
    next_step: str = ""
    skills: Path | None = None
    """Where it looks for the user's Agent Skills."""
    command_is_list: bool = False
    """OpenCode's shape: `command` holds the arguments too."""
    newer_section: str | None = None
    """A newer version of the editor keeps its servers under this name inside `section`."""

    def is_installed(self, machine: Machine) -> bool:
        on_path = self.program and shutil.which(self.program, path=machine.environment.get("PATH", ""))
        return bool(on_path) or self.folder.is_dir() or self.file.exists()


def claude_code_hooks(file: Path, *, without_shell: bool = False) -> Hooks:
    hooks = Hooks(file, _TURN_EVENTS | _END_EVENT, without_shell=without_shell)
    return _recalling_by_file(hooks, "PreToolUse", "Edit|MultiEdit|Write|NotebookEdit")


def _recalling_by_file(hooks: Hooks, event: str, tools: str) -> Hooks:
    """`event` is the editor's first one for a tool call that can give the model more context."""
    return replace(hooks, events={**hooks.events, event: "pre-tool-use"}, editing_tools=tools, added_later=(event,))


def editors(machine: Machine) -> dict[str, Editor]:
    home, stdio = machine.home, {"type": "stdio"}
    claude = machine.folder("CLAUDE_CONFIG_DIR", home / ".claude")
    codex = machine.folder("CODEX_HOME", home / ".codex")
    gemini = machine.folder("GEMINI_CLI_HOME", home) / ".gemini"
    desktop, zed = _claude_desktop_folder(machine), _zed_folder(machine)
    code, windsurf = machine.app_settings / "Code", home / ".codeium/windsurf"
    roo = code / "User/globalStorage/rooveterinaryinc.roo-cline"
    continue_, junie = machine.folder("CONTINUE_GLOBAL_DIR", home / ".continue"), home / ".junie"
    windows = machine.platform == "win32"
    gemini_turn = {"SessionStart": "session-start", "BeforeAgent": "user-prompt-submit", "AfterAgent": "stop"}
    cursor_events = {
        "sessionStart": "session-start",
        "beforeSubmitPrompt": "user-prompt-submit",
        "afterAgentResponse": "stop",  # has the reply
        "stop": "stop",  # can ask the agent to carry on
        "sessionEnd": "session-end",
    }
    known = [
        Editor(
            "claude-code",
            "Claude Code",
            machine.folder("CLAUDE_CONFIG_DIR", home) / ".claude.json",
            claude,
            program="claude",
            fields=stdio,
            hooks=claude_code_hooks(claude / "settings.json", without_shell=windows),
            skills=claude / "skills",
        ),
        Editor("claude-desktop", "Claude Desktop", desktop / "claude_desktop_config.json", desktop),
        Editor(
            "cursor",
            "Cursor",
            home / ".cursor/mcp.json",
            home / ".cursor",
            program="cursor",
            fields=stdio,
            hooks=Hooks(
                home / ".cursor/hooks.json", cursor_events, powershell=windows, flat=True, added_later=("stop",)
            ),
            skills=home / ".cursor/skills",
        ),
        Editor(
            "vscode",
            "VS Code",
            code / "User/mcp.json",
            code,
            program="code",
            section="servers",
            fields=stdio,
            skills=home / ".copilot/skills",
        ),
        Editor(
            "windsurf",
            "Windsurf",
            windsurf / "mcp_config.json",
            windsurf,
            program="windsurf",
            skills=windsurf / "skills",
        ),
        Editor(
            "codex",
            "Codex",
            codex / "config.toml",
            codex,
            program="codex",
            section="mcp_servers",
            fields={"startup_timeout_sec": 60},  # its default of 10 s is short for a server that has to wake
            hooks=_recalling_by_file(
                Hooks(codex / "hooks.json", _TURN_EVENTS, powershell=windows), "PostToolUse", "apply_patch"
            ),
            next_step="Codex runs new hooks only once you have approved them under /hooks.",
            skills=codex / "skills",
        ),
        Editor(
            "gemini-cli",
            "Gemini CLI",
            gemini / "settings.json",
            gemini,
            program="gemini",
            hooks=_recalling_by_file(
                Hooks(gemini / "settings.json", gemini_turn | _END_EVENT, ticks_per_second=1000, powershell=windows),
                "AfterTool",
                "write_file|replace",
            ),
            skills=gemini / "skills",
        ),
        Editor("zed", "Zed", zed / "settings.json", zed, program="zed", section="context_servers"),
        _cline(machine),
        Editor("roo-code", "Roo Code", roo / "settings/mcp_settings.json", roo, skills=home / ".roo/skills"),
        Editor("continue", "Continue", continue_ / "mcpServers/memhold.json", continue_, skills=continue_ / "skills"),
        Editor(
            "jetbrains",
            "JetBrains Junie",
            junie / "mcp/mcp.json",
            junie,
            program="junie",
            next_step="For AI Assistant, paste the same entry into its Model Context Protocol settings.",
            skills=junie / "skills",
        ),
        _opencode(machine),
    ]
    return {editor.name: editor for editor in known}


def _cline(machine: Machine) -> Editor:
    root = machine.folder("CLINE_DIR", machine.home / ".cline")
    folder, file = machine.folder("CLINE_DATA_DIR", root / "data"), "settings/cline_mcp_settings.json"
    # Older versions of the extension keep the file in VS Code's storage. Newer ones take its entries over.
    older = machine.app_settings / "Code/User/globalStorage/saoudrizwan.claude-dev"
    if older.is_dir() and not (folder / file).exists():
        folder = older
    return Editor("cline", "Cline", folder / file, folder, program="cline", skills=root / "skills")


def _opencode(machine: Machine) -> Editor:
    folder = machine.folder("XDG_CONFIG_HOME", machine.home / ".config") / "opencode"  # on every system
    plain, commented = folder / "opencode.json", folder / "opencode.jsonc"
    return Editor(
        "opencode",
        "OpenCode",
        commented if commented.exists() and not plain.exists() else plain,
        folder,
        program="opencode",
        section="mcp",
        fields={"type": "local"},
        skills=folder / "skills",
        command_is_list=True,
        newer_section="servers",
    )


def _claude_desktop_folder(machine: Machine) -> Path:
    if machine.platform == "win32":
        # The packaged (MSIX) build reads a private copy of the roaming folder.
        packages = machine.folder("LOCALAPPDATA", machine.home / "AppData/Local") / "Packages"
        for folder in sorted(packages.glob("Claude_*/LocalCache/Roaming/Claude")):
            return folder
    return machine.app_settings / "Claude"


def _zed_folder(machine: Machine) -> Path:
    if machine.platform == "darwin":
        return machine.home / ".config/zed"
    return machine.app_settings / ("Zed" if machine.platform == "win32" else "zed")
