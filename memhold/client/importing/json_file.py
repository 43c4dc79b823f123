"""JSON and JSON Lines of any size, a record at a time.

The standard library decodes every record. A streaming parser such as ijson cannot take the place of the walk between
them: it refuses raw line breaks in strings, NaN, comments, code fences and trailing commas, which people's files have.
"""

import json
import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import IO, Any

from memhold.client.importing.entries import Failed, Unreadable

MAX_DEPTH = 100
SAMPLE = 50

# Between records there may be stray marks, a comment, or the fence that a model put round its answer.
_SPACE = re.compile(r"(?:[\s\ufeff\x00\x1a]+|(?://|```)[^\n]*\n|```\Z)*+")
_START = re.compile(_SPACE.pattern + r'(\[\s*[{"\]]|\{\s*["}])')
_DECODER = json.JSONDecoder(strict=False)
_TOO_DEEP = f"the JSON is nested more than {MAX_DEPTH} deep"

Record = tuple[str, Any] | Failed


def looks_like_json(head: str) -> bool:
    return bool(_START.match(head)) or sum(line.startswith('{"') for line in head.split("\n", 4)[:4]) >= 2


def parse(line: str) -> Any:
    try:
        value = _DECODER.decode(line.strip().lstrip("\ufeff").removesuffix(","))
    except RecursionError:
        raise Unreadable(_TOO_DEEP) from None
    except ValueError as error:
        raise Unreadable(f"not valid JSON: {error}".replace("line 1 column", "column")) from None
    return _shallow(value) if line.count("[") + line.count("{") > MAX_DEPTH else value


def _shallow(value: Any) -> Any:
    level = [value]
    for _ in range(MAX_DEPTH):
        inner = (node.values() if type(node) is dict else node for node in level if type(node) in (dict, list))
        level = [child for children in inner for child in children if type(child) in (dict, list)]
        if not level:
            return value
    raise Unreadable(_TOO_DEEP)


def bounded_lines(stream: IO[str], most: int) -> Iterator[str]:
    while line := stream.readline(most + 1):
        if len(line) > most:
            raise Unreadable(f"a line is longer than {most >> 20} MB")
        yield line


class _Scanner:
    """Walks the outer levels of a document, and leaves each value inside them to the standard decoder."""

    def __init__(self, stream: IO[str], most: int) -> None:
        self._most = most
        self._stream = stream
        self._buffer = ""
        self._at = 0
        self._lines_dropped = 0

    def _read_more(self) -> bool:
        held = len(self._buffer) - self._at
        if held > self._most:
            raise Unreadable(f"one record is larger than {self._most >> 20} MB")
        more = self._stream.read(min(max(1 << 20, held), self._most + 1 - held))
        if more:
            self._lines_dropped += self._buffer.count("\n", 0, self._at)
            self._buffer, self._at = self._buffer[self._at :] + more, 0
        return bool(more)

    def _invalid(self, cause: str, at: int) -> Unreadable:
        line = self._lines_dropped + self._buffer.count("\n", 0, at) + 1
        if (
            at >= len(self._buffer)
            or cause.startswith("Unterminated")
            or ("\\u" in cause and at > len(self._buffer) - 6)
        ):
            return Unreadable(f"the JSON is cut short at line {line}; download or export it again")
        return Unreadable(f"not valid JSON at line {line}, near {self._buffer[at : at + 20]!r}: {cause}")

    def peek(self) -> str:
        while True:
            if space := _SPACE.match(self._buffer, self._at):
                self._at = space.end()
            undecided = self._buffer[self._at : self._at + 1] in "/`" and self._buffer.find("\n", self._at) < 0
            if not (undecided and self._read_more()):
                return self._buffer[self._at : self._at + 1]

    def take(self, mark: str) -> None:
        if self.peek() != mark:
            raise self._invalid(f"Expecting {mark!r}", self._at)
        self._at += 1

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._buffer, self._at)
            except json.JSONDecodeError as error:
                cut_off = error.msg.startswith("Unterminated") or error.pos > len(self._buffer) - 16
                if not (cut_off and self._read_more()):
                    raise self._invalid(error.msg, error.pos) from None
            except RecursionError:
                raise Unreadable(_TOO_DEEP) from None
            except ValueError:
                raise self._invalid("The number is too long", self._at) from None
            else:
                # A number at the end of the buffer may go on.
                if end < len(self._buffer) - 2 or not self._read_more():
                    self._at = end
                    return _shallow(value)

    def _members(self, opening: str, closing: str) -> Iterator[None]:
        self.take(opening)
        while self.peek() != closing:
            yield
            if self.peek() != closing:
                self.take(",")
        self.take(closing)

    def elements(self) -> Iterator[Any]:
        return (self.value() for _ in self._members("[", "]"))

    def member_names(self) -> Iterator[str]:
        """An object's keys. The caller reads the value after each."""
        for _ in self._members("{", "}"):
            if self.peek() != '"':
                self.take('"')
            key = self.value()
            self.take(":")
            yield key


class JsonFile:
    """An array of records, a record on each line, or one object, whose lists may hold the records.

    `sample` has the first objects at the top level. For a file that is one object, `envelope` is that object with
    each list cut to its first entries. `error` is what stopped either from being read.
    """

    def __init__(self, name: str, open_text: Callable[[], IO[str]], most_characters: int) -> None:
        self._most = most_characters
        self._name = name
        self._open = open_text
        self.envelope: dict[str, Any] = {}
        self.sample: list[dict[str, Any]] = []
        self.error = ""
        self._by_line = self._is_lines()
        try:
            if not self._by_line and self._read_envelope():
                self.sample = [self.envelope]
                return
            for found in islice(self.records(), SAMPLE):
                if isinstance(found, Failed):
                    self.error = self.error or found.reason
                elif isinstance(found[1], dict):
                    self.sample.append(found[1])
        except Unreadable as error:
            self.error = error.message

    def has(self, *keys: str, under: str | None = None) -> bool:
        """Whether one of the first records, at the top level or in the list `under`, has all these keys."""
        records = self.sample if under is None else self.envelope.get(under)
        return isinstance(records, list) and any(isinstance(one, dict) and one.keys() >= {*keys} for one in records)

    def list_with(self, *keys: str) -> str | None:
        """The name of a list in the envelope whose records have these keys."""
        return next((name for name in self.envelope if self.has(*keys, under=name)), None)

    def records(self, under: str | None = None, noun: str = "record") -> Iterator[Record]:
        with self._open() as stream:
            if self._by_line:
                yield from line_records(self._name, bounded_lines(stream, self._most))
                return
            scanner = _Scanner(stream, self._most)
            values = self._top_level(scanner) if under is None else self._listed(scanner, under)
            for number, value in enumerate(values, 1):
                yield f"{self._name}, {noun} {number}", value

    @staticmethod
    def _top_level(scanner: _Scanner) -> Iterator[Any]:
        while mark := scanner.peek():
            if mark == "[":
                yield from scanner.elements()
            else:
                yield scanner.value()

    @staticmethod
    def _listed(scanner: _Scanner, under: str) -> Iterator[Any]:
        for key in scanner.member_names():
            if scanner.peek() == "[":
                yield from (value for value in scanner.elements() if key == under)
            else:
                scanner.value()

    def _is_lines(self) -> bool:
        with self._open() as stream:
            start = (stream.readline(4 << 20) for _ in range(20))
            lines = list(islice((line.rstrip() for line in start if not _SPACE.fullmatch(line)), 4))
        if len(lines) < 2 or lines[0].lstrip().startswith("[") or lines[0].endswith(("[", "{")):
            return False
        whole = [line.lstrip("\ufeff \t").startswith("{") and line.endswith(("}", "},")) for line in lines]
        return (whole[0] and not lines[1].startswith((" ", "\t", "]"))) or sum(whole[1:]) > (len(whole) - 1) / 2

    def _read_envelope(self) -> bool:
        with self._open() as stream:
            scanner = _Scanner(stream, self._most)
            if scanner.peek() != "{":
                return False
            self.sample = [self.envelope]
            for key in scanner.member_names():
                if scanner.peek() != "[":
                    self.envelope[key] = scanner.value()
                    continue
                first = self.envelope[key] = []
                for value in scanner.elements():
                    if len(first) < SAMPLE:
                        first.append(value)
            if not scanner.peek():
                return True
        self.envelope, self.sample = {}, []  # Several objects in a row, as jq prints them.
        return False


def line_records(name: str, lines: Iterator[str]) -> Iterator[Record]:
    for number, line in enumerate(lines, 1):
        if not _SPACE.fullmatch(line):
            place = f"{name}, line {number}"
            try:
                yield place, parse(line)
            except Unreadable as error:
                yield Failed(place, error.message)
