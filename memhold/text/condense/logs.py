"""Logs, builds, test runs and stack traces: every error, then as much of its setting as the budget allows."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, groupby, zip_longest

from memhold.pacing import paced
from memhold.text import scanning
from memhold.text.condense import signals
from memhold.text.condense.excerpt import CEILING, Excerpt, cost, shorten
from memhold.text.condense.signals import Role

_LONGEST_ERROR = 2000
_FLOOD = 20
_NAMES = {"tests": "test output", "build": "build output", "trace": "stack trace", "log": "log"}
_PYTEST_HEADING = re.compile(r"_{1,80} (\S.{0,400}?) _{1,80}$")
_TEST_TOTAL = re.compile(r"\d (?:passed|passing)|^Ran \d")
_PYTHON_FRAME = re.compile(r'File "|\.py:\d+:')
_DETAIL = re.compile(
    r"(?i)^[\s>]{0,40}(?:--> |E {3}|(?:expected|actual|received|left|right|got|want|symbol|location|reason|required"
    r"|found|detail|hint|code)\b ?:|\S{1,200}_test\.go:\d+: )|^> "
)
_BUILD = re.compile(
    r"(?m)^(?:g?make(?:\[\d+\])?: |\[ *\d+%\] |\[\d+/\d+\] | {1,8}Compiling |npm |\[INFO\] (?:Building|---) |> Task "
    r"|#\d+ \[|Step \d+/|\S{0,60}(?:cc|[gc]\+\+|clang) )|:\d+: (?:error|warning)\b|\berror TS\d|^ +--> "
)


def condense(lines: list[str], budget: int) -> tuple[str, str]:
    roles = _roles(lines)
    by_role: dict[Role, list[int]] = defaultdict(list)
    for index, role in paced(enumerate(roles)):
        if lines[index]:
            by_role[role].append(index)
    kind = _kind(lines, by_role)
    if kind == "text":
        return "", kind

    excerpt = Excerpt(lines, budget)
    errors = _groups(lines, _without_restatements(lines, by_role[Role.ERROR]), signals.timeless)
    for index in by_role[Role.TOTAL][-3:]:
        excerpt.require(index, _undecorated(shorten(lines[index], 240)))
    for index, text in paced(_error_lines(lines, errors, budget)):
        excerpt.require(index, text)
    if excerpt.spent > budget * 1.1:
        # The errors alone are over the budget. They are still of little use without their places.
        excerpt.budget = min(excerpt.spent + budget // 3, CEILING)

    offered = set()
    for group in paced(_by_worth(lines, roles, by_role, [group[0] for group in errors])):
        text = _undecorated(shorten(lines[group[0]].strip(), 240))
        if text not in offered and any(map(str.isalnum, text)):
            offered.add(text)
            excerpt.offer(group[0], text + (f" [+{len(group) - 1} like it]" if group[1:] else ""))
    return excerpt.render(_NAMES[kind]), kind


def _roles(lines: list[str]) -> list[Role]:
    """Each line's own role, corrected where Python's tools quote source code or name an exception freely."""
    known = {line: signals.role(line) for line in paced(set(lines))}
    roles = [known[line] for line in lines]
    in_listing = in_traceback = False
    for index, line in paced(enumerate(lines)):
        if not line:
            continue
        if _PYTEST_HEADING.match(line) and line.strip("_ "):
            in_listing, roles[index] = True, Role.ERROR
        elif line.startswith(("===", "---")):
            in_listing = False
        elif line.startswith("E   "):
            if not (index and lines[index - 1].startswith("E")):
                roles[index] = Role.ERROR
        elif in_listing:
            is_place = re.match(r"\S{1,400}:\d+:(?: in \S+)?$", line)
            if is_place or line[0] in " >" or re.match(r"\w{1,80} {1,20}= ", line):
                roles[index] = Role.FRAME if is_place else Role.OTHER
        elif line.lstrip().startswith('File "') and roles[index] is Role.FRAME:
            in_traceback = True
        elif in_traceback:
            in_traceback = line.startswith("  ") and not re.match(r" {1,40}[|+] ?\S", line)
            roles[index] = Role.OTHER if in_traceback else Role.ERROR
        elif line.startswith(("During handling of the above", "The above exception was")):
            roles[index] = Role.OTHER
    return roles


def _kind(lines: list[str], by_role: dict[Role, list[int]]) -> str:
    filled = sum(map(len, by_role.values()))
    totals = (lines[index] for index in by_role[Role.TOTAL] + by_role[Role.ERROR][-20:])
    if len(by_role[Role.PASS]) * 10 > filled or any(scanning.search(_TEST_TOTAL, t) for t in paced(totals)):
        return "tests"
    if len(by_role[Role.FRAME]) * 4 > filled:
        return "trace"
    sample = [line[:400] for line in lines[:: len(lines) // 400 + 1] if line]
    if len(_BUILD.findall("\n".join(sample))) >= 3:
        return "build"
    return "text" if _is_prose(sample) else "log"


def _is_prose(sample: list[str]) -> bool:
    """Prose has no lines that can be dropped unread."""
    words = " ".join(sample).split()
    sentences = sum(word.endswith((".", "!", "?")) for word in words)
    stamped = sum(re.match(r"\[|\d\d|[A-Z]{4}", line) is not None for line in sample)
    plain_words = sum(word.strip(".,;:!?()'\"*-#").replace("'", "").isalpha() for word in words)
    varied = len({signals.template(line) for line in sample}) * 2 > len(sample)
    return varied and plain_words > 0.8 * len(words) and sentences * 50 > len(words) and stamped * 3 < len(sample)


def _groups(lines: list[str], indexes: Iterable[int], key: Callable[[str], str]) -> list[list[int]]:
    keys: dict[str, str] = {}
    groups: dict[str, list[int]] = defaultdict(list)
    for index in paced(indexes):
        if (line := lines[index]) not in keys:
            keys[line] = key(line)
        groups[keys[line]].append(index)
    return list(groups.values())


def _without_restatements(lines: list[str], errors: list[int]) -> Iterator[int]:
    """pytest and unittest name a failing test up to three times. Their summary line says the most."""
    names: set[str] = set()
    for index in paced(errors):
        if summary := re.match(r"(?:FAILED|ERROR|FAIL):? (\S.{0,400}?)(?: - |$)", lines[index]):
            names |= {summary[1], summary[1].partition("::")[2].replace("::", ".")}
    for index in paced(errors):
        line = lines[index]
        named = _PYTEST_HEADING.match(line) or re.match(
            r"(.{1,400}?) (?:\.\.\. )?(?:FAILED|FAIL|ERROR)(?:$| +\[)", line
        )
        if not (named and named[1] in names) and not re.fullmatch(r"=+ (?:FAILURES|ERRORS) =+|failures:", line):
            yield index


def _error_lines(lines: list[str], errors: list[list[int]], budget: int) -> Iterator[tuple[int, str]]:
    """Each distinct error in full. Only a flood of one message is folded, into its first line and what varies."""
    texts = {group[0]: _with_count(lines, group) for group in paced(errors)}
    crowded = sum(map(cost, texts.values())) > budget
    alike = _groups(lines, texts, signals.template)
    # The rarest first: if not all fit, what is lost is more of the same.
    for group in sorted(alike, key=len):
        if not crowded or len(group) <= _FLOOD:
            yield from ((index, texts[index]) for index in group)
            continue
        first = set(_words(lines[group[0]]))
        values = [" ".join(word for word in _words(lines[index]) if word not in first) for index in paced(group[1:])]
        fitting = bisect_right(list(accumulate(cost(value) + 1 for value in values)), CEILING // 2)
        lost = f"; {len(values) - fitting} more that matter did not fit" if fitting < len(values) else ""
        yield group[0], f"{texts[group[0]]}\n[{len(values)} more like it, with: {'; '.join(values[:fitting])}{lost}]"


def _words(line: str) -> list[str]:
    return signals.timeless(line).replace('"', " ").split()


def _with_count(lines: list[str], group: list[int]) -> str:
    line = lines[group[0]].strip()
    if len(line) > _LONGEST_ERROR:
        line = shorten(line, _LONGEST_ERROR, signals.trouble_at(line) or 0)
    if not group[1:]:
        return _undecorated(line)
    last = signals.time_of(lines[group[-1]])
    return f"{_undecorated(line)} [{len(group)} times{', last ' + last if last else ''}]"


def _undecorated(line: str) -> str:
    return re.sub(r"^([=_*#-])\1{3,}+ | ([=_*#-])\2{3,}+$", "", line)


def _by_worth(
    lines: list[str], roles: list[Role], by_role: dict[Role, list[int]], errors: list[int]
) -> Iterator[list[int]]:
    """The other lines, the most telling first, each with the lines that it stands for."""
    stacks = _stacks(lines, roles, by_role[Role.FRAME])
    details = [_details(lines, roles, index) for index in paced(errors)]
    filled = [index for index, line in paced(enumerate(lines)) if line]
    suspects = _groups(lines, by_role[Role.SUSPECT], signals.template)
    warnings = _groups(lines, by_role[Role.WARNING], signals.template)

    yield from ([index] for index in _in_turn([stack[:2] for stack in stacks] + [near[:3] for near in details]))
    yield from sorted(suspects, key=len)[:20]
    yield from ([index] for index in (*filled[:1], *filled[-1:]))
    yield from warnings[:5]
    yield from ([index] for index in _in_turn([stack[2:10] for stack in stacks] + [near[3:] for near in details]))
    # Python prints a frame's source on the next line.
    yield from ([stack[0] + 1] for stack in stacks if 'File "' in lines[stack[0]] and stack[0] + 1 < len(lines))
    yield from (*warnings[5:30], *suspects)
    yield from ([index] for index in filled[-3:] if roles[index] is not Role.PASS)
    if not by_role[Role.PASS] and not stacks:
        routine = _groups(lines, by_role[Role.OTHER], signals.template)
        yield from sorted(routine, key=len, reverse=True)[:5]
        yield from sorted(routine, key=len)[:15]


def _in_turn(lists: list[list[int]]) -> Iterator[int]:
    """Every error gets its first detail before any gets a second."""
    return (index for row in zip_longest(*lists) for index in row if index is not None)


def _stacks(lines: list[str], roles: list[Role], frames: list[int]) -> list[list[int]]:
    """Each stack's distinct frames: the innermost of the program's own, the innermost of all, the rest of its own."""
    runs: list[list[int]] = []
    for index in paced(frames):
        if not runs or Role.ERROR in roles[runs[-1][-1] : index]:
            runs.append([])
        runs[-1].append(index)
    stacks = []
    for run in paced(runs):
        innermost_last = scanning.search(_PYTHON_FRAME, lines[run[0]])
        ordered = [group[0] for group in _groups(lines, reversed(run) if innermost_last else run, str.strip)]
        own = [index for index in paced(ordered) if not signals.is_library(lines[index])]
        stacks.append([index for index, _ in groupby([*own[:1], ordered[0], *own[1:]])])
    return stacks


def _details(lines: list[str], roles: list[Role], error: int) -> list[int]:
    """What belongs to an error: its place, expected and actual values, and the lines that continue its message."""
    after = []
    for index in range(error + 1, min(error + 13, len(lines))):
        if roles[index] in (Role.ERROR, Role.PASS, Role.WARNING):
            break
        if lines[index] and roles[index] is not Role.FRAME:
            after.append(index)
    near = [*after, *range(max(error - 2, 0), error)]
    labelled = [index for index in near if _DETAIL.search(lines[index][:300])]
    introduces = lines[error].endswith((":", "|-", "|"))
    continued = [index for index in after[:2] if introduces or (lines[index][0] in " \t" and not labelled)]
    return list(dict.fromkeys(continued + labelled if introduces else labelled + continued))
