"""Adds memhold's entries to an editor's files and takes them out again. No entry holds a key."""

import re
import shlex
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from memhold.client.editors.catalog import Editor, Hooks
from memhold.client.editors.jsonc import Keys
from memhold.client.editors.settings_file import Document, SettingsFile
from memhold.client.hooks.run import TIME_LIMITS
from memhold.errors import Invalid

SERVER = "memhold"
# An entry written by hand for HTTP cannot also be a command.
_HTTP_FIELDS = ("type", "url", "serverUrl", "httpUrl", "headers", "http_headers", "bearer_token_env_var", "oauth")
_OUR_HOOK = re.compile(
    r"(?:^|[\s/\\'\"])memhold(?:\.exe)?['\"]? hook (?:session-|user-prompt-submit|pre-tool-use|stop)"
)
_SPARE_SECONDS = 5


def launcher() -> list[str]:
    """An absolute command, because desktop editors do not get the shell's PATH."""
    python = Path(sys.executable)
    for script in (python.with_name("memhold"), python.with_name("memhold.exe")):
        if script.is_file():
            return [str(script)]
    # Without -P, Python would import from whichever checkout the editor has open.
    return [str(python), "-P", "-m", "memhold"]


def with_entries(
    editor: Editor, program: Sequence[str], identity: Path, *, hooks: bool = True, ask: bool = True
) -> list[SettingsFile]:
    """The editor's files with memhold's entries in place, not yet written."""
    flag = ["--identity", str(identity)]

    def add_server(document: Document) -> None:
        entry = _entry_keys(editor, document)
        _expect(document, entry[:1], dict)
        _expect(document, entry, dict)
        for name in _HTTP_FIELDS:
            if name not in editor.fields:
                document.delete((*entry, name))
        present = _at(document, entry) or {}
        defaults = {name: value for name, value in editor.fields.items() if name == "type" or name not in present}
        words = [*program, "mcp", *flag]
        command = {"command": words} if editor.command_is_list else {"command": words[0], "args": words[1:]}
        for name, value in {**defaults, **command}.items():
            document.put((*entry, name), value)

    def add_hooks(document: Document, hooks: Hooks) -> None:
        put_hooks(document, hooks, program, [*flag, *([] if ask else ["--no-ask"])])

    return _edited(editor, add_server, add_hooks if hooks else _remove_hooks)


def put_hooks(document: Document, hooks: Hooks, program: Sequence[str], flags: Sequence[str]) -> None:
    """Adds each of memhold's hooks, or brings its command up to date."""
    _expect(document, ["hooks"], dict)
    if hooks.flat and "version" not in document.value:
        document.put(["version"], 1)
    for name, event in hooks.events.items():
        _expect(document, ["hooks", name], list)
        command = _command_fields([*program, "hook", event, *flags], hooks)
        if ours := next(our_hooks(document, name), None):
            for field, value in command.items():
                document.put((*ours, field), value)
            continue
        timeout = (int(TIME_LIMITS[event]) + _SPARE_SECONDS) * hooks.ticks_per_second
        hook = {**command, "timeout": timeout}
        matcher = {"matcher": hooks.editing_tools} if event == "pre-tool-use" else {}
        group = hook if hooks.flat else matcher | {"hooks": [{"type": "command", **hook}]}
        document.put(("hooks", name, len(_at(document, ["hooks", name]) or [])), group)


def without_entries(editor: Editor) -> list[SettingsFile]:
    def remove_server(document: Document) -> None:
        if _at(document, entry := _entry_keys(editor, document)) is not None:
            document.delete(entry)
            # A file that exists only to list servers keeps its empty list.
            if len(document.value) > 1:
                document.delete([editor.section], only_if_empty=True)

    return _edited(editor, remove_server, _remove_hooks)


def read(path: Path) -> Document:
    try:
        return SettingsFile(path).document
    except Invalid as error:
        raise Invalid(f"{path} is unusable: {error.message}.") from None


def server_command(editor: Editor) -> list[str]:
    """The program and arguments that the editor starts memhold with. Empty if it has no such entry."""
    document = read(editor.file)
    match _at(document, _entry_keys(editor, document)):
        case {"command": list(words)}:
            return list(map(str, words))
        case {"command": str(program), "args": list(arguments)}:
            return [program, *map(str, arguments)]
    return []


def _entry_keys(editor: Editor, document: Document) -> tuple[str, ...]:
    if editor.newer_section and isinstance(_at(document, (editor.section, editor.newer_section)), dict):
        return (editor.section, editor.newer_section, SERVER)
    return (editor.section, SERVER)


def our_hooks(document: Document, event: str) -> Iterator[tuple[str | int, ...]]:
    groups = _at(document, ("hooks", event))
    for outer, group in enumerate(groups if isinstance(groups, list) else []):
        if _is_ours(group):
            yield ("hooks", event, outer)
        hooks = group.get("hooks") if isinstance(group, dict) else None
        for inner, hook in enumerate(hooks if isinstance(hooks, list) else []):
            if _is_ours(hook):
                yield ("hooks", event, outer, "hooks", inner)


def _is_ours(hook: object) -> bool:
    if not isinstance(hook, dict):
        return False
    arguments = hook["args"] if isinstance(hook.get("args"), list) else []
    return bool(_OUR_HOOK.search(" ".join(map(str, [hook.get("command"), *arguments]))))


def _remove_hooks(document: Document, hooks: Hooks) -> None:
    for name in hooks.events:
        while ours := next(our_hooks(document, name), None):
            group = ours[:3]
            document.delete(group if len(_at(document, ours[:-1])) == 1 else ours)
            document.delete(("hooks", name), only_if_empty=True)
            if not hooks.flat:
                document.delete(["hooks"], only_if_empty=True)


def _edited(
    editor: Editor, edit_server: Callable[[Document], None], edit_hooks: Callable[[Document, Hooks], None]
) -> list[SettingsFile]:
    """Every file is edited in memory before any is written, so that one bad file leaves the editor as it was."""
    files = []
    for path in dict.fromkeys([editor.file, *([editor.hooks.file] if editor.hooks else [])]):
        try:
            file = SettingsFile(path)
            if path == editor.file:
                edit_server(file.document)
            if editor.hooks and path == editor.hooks.file:
                edit_hooks(file.document, editor.hooks)
            if file.changed:
                file.check_writable()
        except Invalid as error:
            raise Invalid(f"{path} was left untouched: {error.message}. Correct it and try again.") from None
        files.append(file)
    return files


def _at(document: Document, keys: Keys) -> Any:
    value: Any = document.value
    for key in keys:
        try:
            value = value[key]
        except (LookupError, TypeError):
            return None
    return value


def _expect(document: Document, keys: Sequence[str], kind: type) -> None:
    parent = _at(document, keys[:-1])
    if isinstance(parent, dict) and keys[-1] in parent and not isinstance(parent[keys[-1]], kind):
        raise Invalid(f"{'.'.join(keys)} is not {'a list' if kind is list else 'an object'}")


def _command_fields(words: list[str], hooks: Hooks) -> dict[str, object]:
    if hooks.without_shell:
        return {"command": words[0], "args": words[1:]}
    if not hooks.powershell:
        return {"command": shlex.join(words)}
    # PowerShell takes forward slashes and single quotes, and doubles a quote inside them.
    words = [word.replace("\\", "/") for word in words]
    quoted = (word if shlex.quote(word) == word else "'" + word.replace("'", "''") + "'" for word in words)
    return {"command": "& " + " ".join(quoted)}
