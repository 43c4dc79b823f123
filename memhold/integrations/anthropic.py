"""Anthropic's memory tool, with each of Claude's files kept as a memory. See docs/library.md.

A folder exists while a file lies below it. Edits are revisions and deleted files are forgotten, so both can be undone.
"""

import asyncio
import hashlib
import posixpath
from collections import Counter
from typing import Any

from anthropic.lib.tools import ToolError
from anthropic.tools.memory import BetaAbstractMemoryTool, BetaAsyncAbstractMemoryTool
from anthropic.types.beta import BetaCacheControlEphemeralParam as CacheControl
from anthropic.types.beta import BetaMemoryTool20250818CreateCommand as Create
from anthropic.types.beta import BetaMemoryTool20250818DeleteCommand as Delete
from anthropic.types.beta import BetaMemoryTool20250818InsertCommand as Insert
from anthropic.types.beta import BetaMemoryTool20250818RenameCommand as Rename
from anthropic.types.beta import BetaMemoryTool20250818StrReplaceCommand as Replace
from anthropic.types.beta import BetaMemoryTool20250818ViewCommand as View

from memhold.client.library.awaiting import AsyncClient
from memhold.client.library.blocking import Client
from memhold.errors import MemholdError
from memhold.schemas.editing import SaveReply, UpdateReply
from memhold.schemas.memories import MemorySummary

ROOT = "/memories"
_PATH, _UNDER, _BYTES, _BLANK = (f"memory_tool.{name}" for name in ("path", "under", "bytes", "blank"))
_LONGEST_PATH = 300


class MemholdMemoryTool(BetaAbstractMemoryTool):
    """Files go to the memhold namespace `namespace`: by default the caller's own, or its end user's."""

    def __init__(
        self, client: Client | AsyncClient, *, namespace: str | None = None, cache_control: CacheControl | None = None
    ) -> None:
        super().__init__(cache_control=cache_control)
        self._client = client if isinstance(client, Client) else Client.through(client.connection)
        self._given_namespace = namespace

    def call(self, input: object) -> Any:
        try:
            return super().call(input)
        except MemholdError as error:
            raise ToolError(error.message) from error

    def view(self, command: View) -> str:
        path = _checked(command.path)
        files = self._files(path)
        if path != ROOT and (not files or path in files):
            lines = self._read(path)[1].split("\n")
            first, last = command.view_range if len(command.view_range or ()) == 2 and command.view_range else (1, -1)
            shown = _numbered(lines, max(first, 1), len(lines) if last == -1 else last)
            return f"Here's the content of {path} with line numbers:\n{shown}"
        sizes: Counter[str] = Counter({path: 0})
        for name, memory in files.items():
            parts = name.removeprefix(f"{path}/").split("/")
            size = int(str(memory.metadata[_BYTES]))
            sizes[path] += size
            for depth in range(1, min(len(parts), 2) + 1):
                if not any(part.startswith(".") for part in parts[:depth]):
                    sizes["/".join([path, *parts[:depth]]) + ("/" if depth < len(parts) else "")] += size
        listed = "\n".join(f"{sizes[name]}B\t{name}" for name in sorted(sizes))
        return f"Files and directories up to 2 levels deep in {path}, without hidden ones:\n{listed}"

    def create(self, command: Create) -> str:
        path = _checked(command.path)
        self._require_free(path)
        saved = self._client.save(namespace=self._namespace, **_fields(path, command.file_text))
        return _with_notes(f"File created successfully at: {path}", saved)

    def str_replace(self, command: Replace) -> str:
        path = _checked(command.path)
        read, text = self._read(path)
        if (count := text.count(command.old_str)) != 1:
            found = f"appears {count} times in {path}. Make it unique" if count else f"does not appear in {path}"
            raise ToolError(f"No replacement was performed: old_str `{command.old_str}` {found}.")
        line = text.count("\n", 0, text.index(command.old_str)) + 1
        text = text.replace(command.old_str, command.new_str or "")
        around = _numbered(text.split("\n"), max(line - 2, 1), line + 2)
        return _with_notes(f"The memory file has been edited:\n{around}", self._write(read, path, text))

    def insert(self, command: Insert) -> str:
        path = _checked(command.path)
        read, text = self._read(path)
        lines = text.removesuffix("\n").split("\n") if text else []
        if not 0 <= command.insert_line <= len(lines):
            raise ToolError(f"`insert_line` is {command.insert_line}, and should be from 0 to {len(lines)}.")
        lines.insert(command.insert_line, command.insert_text.rstrip("\n"))
        written = self._write(read, path, "\n".join(lines).removesuffix("\n") + "\n")
        return _with_notes(f"The file {path} has been edited.", written)

    def delete(self, command: Delete) -> str:
        if (path := _checked(command.path)) == ROOT:
            raise ToolError(f"{ROOT} itself cannot be deleted. Delete the files in it.")
        self._forget(self._existing(path))
        return f"Successfully deleted {path}"

    def rename(self, command: Rename) -> str:
        old, new = _checked(command.old_path), _checked(command.new_path)
        if f"{new}/".startswith(f"{old}/"):
            raise ToolError(f"{old} cannot be moved into itself.")
        moves = {name: _checked(new + name.removeprefix(old)) for name in self._existing(old)}
        self._require_free(new)
        outcome = f"Successfully renamed {old} to {new}"
        for name, new_name in moves.items():
            read, text = self._read(name)
            outcome = _with_notes(outcome, self._write(read, new_name, text))
        return outcome

    def clear_all_memory(self) -> str:
        self._forget(self._files(ROOT))
        return "All memory cleared"

    @property
    def _namespace(self) -> str:
        self._given_namespace = self._given_namespace or self._client.status().default_namespace
        return self._given_namespace

    def _files(self, path: str) -> dict[str, MemorySummary]:
        """The file at this path, or those below it."""
        return self._found({_UNDER: path})

    def _found(self, where: dict[str, Any]) -> dict[str, MemorySummary]:
        found = self._client.iter_timeline(namespace=self._namespace, metadata=where)
        return {str(memory.metadata[_PATH]): memory for memory in found}

    def _existing(self, path: str) -> dict[str, MemorySummary]:
        if not (files := self._files(path)):
            raise ToolError(f"The path {path} does not exist.")
        return files

    def _require_free(self, path: str) -> None:
        if path == ROOT or self._files(path):
            raise ToolError(f"{path} exists already. Edit it, or delete it first.")
        for file in self._found({_PATH: {"$in": _lineage(path)}}):
            raise ToolError(f"{file} is a file, so nothing can lie below it.")

    def _read(self, path: str) -> tuple[tuple[int, int], str]:
        """The memory's id and revision, and the file's text."""
        if (listed := self._existing(path).get(path)) is None:
            raise ToolError(f"{path} is a directory, not a file.")
        memory = self._client.get(listed.id)
        return (memory.id, memory.revision), str(memory.metadata.get(_BLANK, memory.content))

    def _write(self, read: tuple[int, int], path: str, text: str) -> UpdateReply:
        """Refused if someone else has changed the file since it was read."""
        return self._client.update(read[0], expected_revision=read[1], **_fields(path, text))

    def _forget(self, files: dict[str, MemorySummary]) -> None:
        outcomes = [self._client.forget(memory.id).status for memory in files.values()]
        if "proposed" in outcomes:
            raise ToolError("The deletion waits for a person's review, and has not been made yet.")


class AsyncMemholdMemoryTool(BetaAsyncAbstractMemoryTool):
    """As `MemholdMemoryTool`, for the tool runner of `AsyncAnthropic`."""

    def __init__(
        self, client: Client | AsyncClient, *, namespace: str | None = None, cache_control: CacheControl | None = None
    ) -> None:
        super().__init__(cache_control=cache_control)
        self._tool = MemholdMemoryTool(client, namespace=namespace)

    async def _run(self, command: View | Create | Replace | Insert | Delete | Rename) -> Any:
        return await asyncio.to_thread(self._tool.call, command.to_dict())

    view = create = str_replace = insert = delete = rename = _run

    async def clear_all_memory(self) -> str:
        return await asyncio.to_thread(self._tool.clear_all_memory)


def _checked(path: str) -> str:
    normal = posixpath.normpath(path or "")
    if not f"{normal}/".startswith(f"{ROOT}/") or ".." in path.split("/"):
        raise ToolError(f"A path must lie within {ROOT}, unlike {path}")
    if len(normal) > _LONGEST_PATH or not normal.isprintable():
        raise ToolError(f"A path has at most {_LONGEST_PATH} characters, all printable.")
    return normal


def _lineage(path: str) -> list[str]:
    """The path, and each folder above it."""
    parts = path.split("/")
    return ["/".join(parts[:depth]) for depth in range(2, len(parts) + 1)]


def _fields(path: str, text: str) -> dict[str, Any]:
    # A memory cannot be blank, so a blank file's text is kept in its metadata.
    blank = {} if text.strip() else {_BLANK: text}
    return {
        "content": "(a blank file)" if blank else text,
        "title": path,
        "key": "memory-tool:" + hashlib.sha256(path.encode()).hexdigest()[:24],
        "metadata": {_PATH: path, _UNDER: _lineage(path), _BYTES: len(text.encode(errors="replace")), **blank},
    }


def _numbered(lines: list[str], first: int, last: int) -> str:
    return "\n".join(f"{number:6}\t{line}" for number, line in enumerate(lines[first - 1 : last], first))


def _with_notes(outcome: str, reply: SaveReply | UpdateReply) -> str:
    if reply.status == "proposed":
        raise ToolError("The change waits for a person's review, and has not been made yet.")
    return "\n".join([outcome, *(f"Note: {warning}" for warning in reply.warnings)])
