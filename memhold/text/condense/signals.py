"""What one line of output is, judged alone: an error, a warning, a stack frame, a total."""

import re
from enum import Enum, auto

from memhold.text import scanning


class Role(Enum):
    ERROR = auto()
    TOTAL = auto()
    SUSPECT = auto()  # speaks of an error, but at a level or in a place that says it is none
    WARNING = auto()
    FRAME = auto()
    PASS = auto()
    OTHER = auto()


# Not part of a path, flag or name: `-Werror`, `error.c` and `on_error` report nothing.
_ALONE = r"(?<![\w/\\.$-])(?:{})(?![\w/\\-]|\.\w)"
_TROUBLE = re.compile(
    "(?i:"
    + _ALONE.format(
        r"errors?|err|errno|fail(?:s|ed|ures?|ing)?|fatal|panic(?:ked)?|critical|severe|exception|abort(?:ed|ing)"
        r"|cannot|can't|could ?n[o']t|unable to|denied|refused|timed out|not found|no such|killed|crashed|oomkilled"
        r"|undefined (?:reference|symbol)s?|multiple definition|segmentation fault|core dumped|out of memory"
        r"|no space left|deadlock|data race|unhandled|uncaught|crashloopbackoff|imagepullbackoff|sig(?:segv|abrt|kill)"
        r"|non-zero (?:exit|code)|exit(?:ed with)? (?:code|status):? [1-9]\d{0,2}"
    )
    + r")|(?<=\w)(?:Error|Exception)(?=$|:| \[)|^Caused by\b|: \*\*\* |HTTP/[\d.]{1,3}\" 5\d\d\b|\*\*\*[A-Z]"
    r"|^[EF]\d{4} \d\d:|^[Ee]: |^\S{1,200}:\d+:\d+: [EF]\d{3}\b"
)
_ALL_CLEAR = re.compile(
    r"(?i)\b(?:0|no|zero|without) (?:errors?|fail(?:ed|ures?))\b"
    r"|\b(?:err(?:ors?)?|fail(?:ed|ures?)?|exception)\"?(?: ?[:=] ?| )(?:0(?![\w.])|null|<?nil|none|false|\"\"|\[\])"
)
_FAILING_TEST = re.compile(r"\s{0,40}(?:not ok\b|[✕✗✘✖×●⨯] |\d{1,4}\) \S|rspec \./|Failed \S)")
_PASSING_TEST = re.compile(
    r"^\s{0,40}(?:ok\b|[✓✔√] |PASS(?:ED)?\b|--- (?:PASS|SKIP)|=== (?:RUN|PAUSE|CONT)|# Subtest:|\[ +(?:OK|RUN) +\])"
    r"|\s(?:PASSED|SKIPPED|XFAIL|Passed)\b|\.\.\. (?:ok|ignored|skipped\b.{0,200}|expected failure)$"
)
_TOTAL = re.compile(
    r"\b\d{1,9} (?:passed|passing|failed|failing|examples,|tests? (?:passed|failed|completed))|^Ran \d+ tests?|^OK\b"
    r"|^[#ℹ] (?:tests|pass|fail) \d|\bBUILD (?:SUCCESS|FAIL)|^\s{0,8}Finished\b|% tests passed|^Found \d+ errors?"
)
_LEVEL = re.compile(
    r"\b(?:TRACE|DEBUG|INFO|NOTICE|WARN(?:ING)?|ERROR|FATAL|CRITICAL)\b"
    r"|(?i:(?:level\"?[=:] ?\"?|\[)(?:trace|debug|info|notice|warn(?:ing)?|error|fatal|critical)\b)"
)
_WARNING = re.compile("(?i:" + _ALONE.format("warn(?:ing)?|deprecated") + r")|\wWarning:")
_FRAME = re.compile(
    r"[\s|]{0,40}(?:File \".{1,400}\", line \d|at \S.{0,400}(?:\)|:\d+|:line \d+|\])(?: \{)?$|#\d+ +(?:0x|/)"
    r"|from \S{1,400}:\d+:in |/\S{1,400}\.go:\d+|\d{1,3}: +(?:0x|<?\w+::))"
)
_LIBRARY = re.compile(
    r"site-packages|dist-packages|/lib/python\d|<frozen |node_modules|node:|/rustc/|\.cargo/|/go/(?:src|pkg)/|/gems/"
    r"|\b(?:core|std)::|\bat (?:java|javax|jdk|sun|kotlin|scala|System|org\.(?:junit|apache|springframework))\."
)
_SOURCE = re.compile(
    r"[\s>]{0,12}\d{0,7} +\| |\s{2,80}(?:raise|except|throw|catch|if|def|return|with|assert|class|import|from|//|\*) "
)
_TIME = re.compile(r"(?:\d{4}[-/]\d\d[-/]\d\d[T ])?\d\d:\d\d:\d\d(?:[.,]\d{1,9})?(?:Z|[+-]\d\d:?\d\d)?")
_VARIABLE = re.compile(r"(?<![^\s\"])[^\s\"\d/]*+[\d/][^\s\"]*+")
_EXAMINED = 4000  # characters of a line


def role(line: str) -> Role:
    if len(line) > _EXAMINED:
        at = trouble_at(line) or 0
        line = line[:200] + " " + line[max(200, at - 200) : max(at, 200) + 400]
    if _FRAME.match(line):
        return Role.FRAME
    if _FAILING_TEST.match(line):
        return Role.ERROR
    if _PASSING_TEST.search(line) and "FAIL" not in line.replace("XFAIL", ""):
        return Role.PASS
    if _SOURCE.match(line):
        return Role.OTHER
    level = found[0].lower() if (found := _LEVEL.search(line, 0, 160)) else ""
    if level.endswith(("error", "fatal", "critical")):
        return Role.ERROR
    if trouble_at(line) is not None:
        if (not level and not _WARNING.search(line)) or re.search(r"FAIL|\berror:|\" 5\d\d\b", line):
            return Role.ERROR
        return Role.SUSPECT
    if _TOTAL.search(line):
        return Role.TOTAL
    return Role.WARNING if _WARNING.search(line) else Role.OTHER


def trouble_at(text: str) -> int | None:
    """Where the text first speaks of something going wrong. `0 errors` and `"error": null` do not."""
    if not scanning.search(_TROUBLE, text):
        return None
    found = scanning.search(_TROUBLE, scanning.sub(_ALL_CLEAR, lambda clear: " " * len(clear[0]), text))
    return found.start() if found else None


def is_library(frame: str) -> bool:
    return scanning.search(_LIBRARY, frame) is not None


def timeless(line: str) -> str:
    return scanning.sub(_TIME, lambda _: "", line).strip()


def time_of(line: str) -> str:
    return found[0] if (found := scanning.search(_TIME, line)) else ""


def template(line: str) -> str:
    """The line without its numbers, ids and paths: lines that one statement printed share it."""
    return " ".join(_VARIABLE.sub("#", line[:_EXAMINED]).split())
