"""Slack's export: a folder for each channel, with a file for each day. Each thread becomes one memory."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from memhold.client.importing import fields
from memhold.client.importing.entries import Entry, Failed, Former, Item, LeftOut, Notice, Skipped, Unreadable, each
from memhold.client.importing.files import File
from memhold.clock import iso_or_none
from memhold.text.quoting import shorten

NAME = "slack"

_DAY = re.compile(r"\d{4}-\d\d-\d\d\.json")
_LISTS = ("users", "org_users", "channels", "groups", "dms", "mpims", "integration_logs")
_EVENT = re.compile(r"(channel|group)_\w+|bot_(add|remove)|(un)?pinned_item|tombstone|message_(changed|deleted)")
_MARKUP = re.compile(r"<([@#!]?)([^<>|\s]{1,2000})(?:\|([^<>]{0,2000}))?>")
_READ = (
    *("type", "subtype", "ts", "thread_ts", "text", "user", "username", "user_profile", "bot_profile", "attachments"),
    *("file", "files", "blocks", "replies", "reply_count", "reply_users", "reply_users_count", "latest_reply", "root"),
    "parent_user_id",
)


def recognises(file: File) -> bool:
    if _DAY.fullmatch(file.base_name) and f"slack:{file.folder}" in file.shared:
        return True
    is_list = file.stem in _LISTS and file.neighbour("channels.json") and file.neighbour("users.json")
    return (
        bool(is_list and file.json.has("id", "name")) or _has_messages(file) or bool(is_list and not file.json.sample)
    )


def _has_messages(file: File) -> bool:
    return any(
        row.get("type") == "message" and re.fullmatch(r"\d+\.\d{6}", str(row.get("ts"))) for row in file.json.sample
    )


def read(file: File) -> Iterator[Entry]:
    if file.stem in _LISTS:
        yield Skipped(file.name, "Slack's list of people or channels")
        if file.stem in ("groups", "dms", "mpims") and file.json.sample:
            yield Notice(file.name, "the export has private channels or direct messages, which are imported too")
    elif not _DAY.fullmatch(file.base_name):
        yield from _Channel(file, [file.name]).entries()
    elif f"slack:{file.folder}" not in file.shared:
        # A thread runs over many days, so a channel is read with its first file.
        file.shared[f"slack:{file.folder}"] = True
        days = sorted(name for name in file.names_in(".") if _DAY.fullmatch(name) and name >= file.base_name)
        yield from _Channel(file, [posixpath.join(file.folder, name) for name in days]).entries()


@dataclass
class _Thread:
    item: Item
    # Who wrote each, and what.
    messages: list[tuple[str, str]] = field(default_factory=list)

    def finished(self) -> Item:
        self.item.content = "\n\n".join(f"{who}: {text}" if who else text for who, text in self.messages)
        people = list(dict.fromkeys(who for who, _ in self.messages))
        self.item.metadata |= {"people": people, "messages": len(self.messages)}
        return self.item


class _Channel:
    def __init__(self, file: File, days: list[str]) -> None:
        self._file = file
        self._days = days
        self._name = posixpath.basename(file.folder) or NAME
        self._names = _names(file)

    def _messages(self) -> Iterator[tuple[str, Any] | Failed]:
        for day in self._days:
            try:
                yield from self._file.beside(day).json.records(noun="message")
            except Unreadable as error:
                yield Failed(day, error.message)

    def entries(self) -> Iterator[Entry]:
        """Reads the days twice, first to see where each thread ends, so that only unfinished threads are held."""
        last_places = {
            str(found[1]["thread_ts"]): found[0]
            for found in self._messages()
            if isinstance(found, tuple) and isinstance(found[1], dict) and found[1].get("thread_ts")
        }
        threads: dict[str, _Thread] = {}

        def convert(place: str, value: Any) -> Iterator[Entry]:
            message = fields.record(value, "the message")
            thread = fields.text(message, "thread_ts", "ts")
            if _EVENT.fullmatch(fields.text(message, "subtype")):
                yield Skipped(place, "a note of Slack's own, such as who joined")
            else:
                yield from self._add(threads, thread, place, message)
            if thread in threads and last_places.get(thread, place) == place:
                yield threads.pop(thread).finished()

        yield from each(self._messages(), convert)
        yield from (thread.finished() for thread in threads.values())

    def _add(self, threads: dict[str, _Thread], thread: str, place: str, message: dict[str, Any]) -> Iterator[Entry]:
        shared = [one for one in (*fields.listed(message, "files"), message.get("file")) if isinstance(one, dict)]
        said = [fields.text(message, "text") or _block_text(message.get("blocks"))]
        said += [_attached(one) for one in fields.listed(message, "attachments") if isinstance(one, dict)]
        said += [
            f"[file: {fields.text(one, 'title', 'name')}] {fields.text(one, 'plain_text', 'preview')}" for one in shared
        ]
        text = self._plain("\n".join(line.strip() for line in said if line.strip()))
        if not text:
            yield Skipped(place, "no text")
            return
        profile = fields.part(message, "user_profile") or fields.part(message, "bot_profile")
        user = fields.text(message, "user")
        who = (
            self._names.get(user)
            or fields.text(profile, "real_name", "name")
            or fields.text(message, "username")
            or user
        )
        if thread not in threads:
            item = Item(place, "", f"#{self._name}: {shorten(' '.join(text[:400].split()), 80)}")
            item.occurred_at, item.source = self._file.time(thread), fields.origin(NAME, who)
            item.session = f"#{self._name} {(iso_or_none(item.occurred_at) or '')[:10]}".strip()
            # With a later export, a thread that has grown supersedes itself.
            item.key, item.identity = f"slack:{self._name[:100]}:{thread}", thread
            item.metadata = {"channel": self._name, "thread_ts": thread}
            threads[thread] = _Thread(item)
        threads[thread].messages.append((who, text))
        threads[thread].item.former.append(Former("", fields.text(message, "text").strip()))
        yield from fields.unread(message, *_READ)
        if shared:
            yield LeftOut("files shared in Slack, which its export does not hold", len(shared))

    def _plain(self, text: str) -> str:
        """With names in place of ids, and links as Markdown."""

        def replace(match: re.Match[str]) -> str:
            mark, target, label = match.groups()
            if mark:
                return ("#" if mark == "#" else "@") + (self._names.get(target) or label or target).lstrip("@")
            return f"[{label}]({target})" if label and label not in target else label or target

        return _MARKUP.sub(replace, text).replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def _attached(attachment: dict[str, Any]) -> str:
    """A link's preview, or what a bot has to say."""
    lines = [fields.text(attachment, name) for name in ("pretext", "title", "text")]
    listed = (one for one in fields.listed(attachment, "fields") if isinstance(one, dict))
    lines += [f"{fields.text(one, 'title')} {fields.text(one, 'value')}".strip() for one in listed]
    text = "\n".join(filter(None, lines)) or fields.text(attachment, "fallback")
    return "\n".join(f"> {line}" for line in text.splitlines())


def _block_text(block: Any) -> str:
    if isinstance(block, dict):
        return _block_text([block.get(name) for name in ("text", "fields", "elements")])
    if isinstance(block, list):
        return "\n".join(filter(None, map(_block_text, block)))
    return block if isinstance(block, str) else ""


def _names(file: File) -> dict[str, str]:
    """The names of the export's people and channels, by id."""
    known = f"slack-names:{posixpath.dirname(file.folder)}"
    if known not in file.shared:
        names = file.shared[known] = {}
        for source in filter(None, (file.neighbour(f"../{name}.json") for name in _LISTS[:4])):
            try:
                for found in file.beside(source.name).json.records():
                    if isinstance(found, tuple) and isinstance(row := found[1], dict):
                        name = fields.text(fields.part(row, "profile"), "real_name")
                        names[fields.text(row, "id")] = name or fields.text(row, "real_name", "name")
            except Unreadable:
                continue  # Its own turn reports it, and its people keep their ids.
    found_names: dict[str, str] = file.shared[known]
    return found_names
