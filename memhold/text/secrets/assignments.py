"""Secrets with no shape of their own, known by where they stand: after a telling name, in a URL or in a header."""

import re
from collections.abc import Iterator

from memhold.pacing import give_way
from memhold.text import scanning
from memhold.text.secrets.spans import Span, compiled, is_placeholder, is_words

KINDS = frozenset({"password", "secret", "url-password", "authorization"})

_CUES = ("pass", "pwd", "secret", "token", "key", "credential")
# The value is only looked at, not consumed, as it may hold the next name; so how much of it is read has a bound.
_LONGEST = 200
_ASSIGNMENT = rf"""(?ix)
    (?: (?P<password> pass(?:word|wd|phrase) | (?<=[_.-])pass | pwd )
      | secret(?:[_-]?key(?:[_-]?base)?)? | token | credentials?
      | (?: api | access | account | admin | app | auth | backup | encryption | license | master | operator | private
          | service | signing ) [_\ -]?key )
    (?: (?:\\?["']\]?|\*\*|`)? [ \t]{{0,20}}+ (?P<sign> :=|=>|=(?!=)|:(?!:) ) (?:\*\*(?=\ ))? [ \t]{{0,20}}+
      | (?P<prose> \ (?:for\ [\w.@-]{{1,40}}\ )? is (?:\ now)? :?\  )
      | (?P<flag> \  ) )
    (?= (?P<quote>\\?["'`]) (?!(?P=quote)) (?P<quoted> [^\n]{{1,{_LONGEST}}}? ) (?P=quote)
      | ["'`]? (?P<bare> [^\s"'`]{{1,{_LONGEST}}}+ ) )
"""
_URL_PASSWORD = (
    r"://[^\s:/\[\"'<>]{0,200}+:(?!\d{1,5}[/?#,;)]|(?i:port)\b)"
    r"([^\s/\"'<>]{1,300}|[A-Za-z0-9+/=]{8,200}+)@(?!sha256:)[\w\[${<]"
)
_HEADER = r"(?i)(?:\bbearer|authorization\\?[\"']?[ :=]{1,4}\\?[\"']?(basic|token|bot|apikey)) ([\w.~+/-]{8,}+={0,2})"
_CURL_USER = r"\bcurl [^\n]{0,200}?(?<= )(?:-u|--user)[ =]?[\"']?[\w.@-]{1,100}+:([^\s\"']{1,200}+)"

_REFERENCE = r"""(?x)
    \$[{(] | \$[A-Z_][A-Z0-9_]*+$ | \$[a-z_]++$ | \$env: | \{ | < | \[ | \W?%(?:s\b|\() | %\w++%$ | \#\{ | \\\(
    | [*•.…_?-]{3} | [a-z][a-z0-9+]{1,12}:// | arn:
"""
_STAND_INS = frozenset(
    {"pass", "passwd", "password", "pwd", "pw", "secret", "token", "example", "string", "none", "null", "true", "false"}
    | {"undefined", "required", "optional", "hidden", "masked", "unset", "empty", "todo", "change-me", "change_me"}
)
_CODE = r"[(&*!@]?[A-Za-z_][\w.:>?-]*+[(\[<]|\(|\$?[A-Za-z_]\w*+(?:(?:\??\.|->|::)[A-Za-z_]\w*+)++!?$"
_NAMES_A_SECRET = r"(?i)pass(?:w|phrase)|pwd|secret|token|key"
_NOT_A_CREDENTIAL = r"(?i)(?:page|next|continuation|sync|resume|idempotency|public|publishable)[_ -]?$"


def find(text: str, lowered: str) -> Iterator[Span]:
    if "://" in text and "@" in text:
        yield from _passwords(_URL_PASSWORD, text, "url-password")
    if "curl " in text:
        yield from _passwords(_CURL_USER, text, "password")
    if "bearer " in lowered or "authorization" in lowered:
        for match in scanning.finditer(compiled(_HEADER), text):
            value = match[2].rstrip(".")
            basic = (match[1] or "").lower() == "basic" and not is_words(value)
            if not _stands_in(value) and (basic or _looks_random(value)):
                yield Span(match.start(2), match.start(2) + len(value), "authorization")
    if any(cue in lowered for cue in _CUES):
        yield from _assigned(text)


def _passwords(shape: str, text: str, kind: str) -> Iterator[Span]:
    return (
        Span(*match.span(1), kind) for match in scanning.finditer(compiled(shape), text) if not _stands_in(match[1])
    )


def _assigned(text: str) -> Iterator[Span]:
    done = 0
    for match in scanning.finditer(compiled(_ASSIGNMENT), text):
        give_way()
        if match.start() < done:
            continue
        before = text[max(0, match.start() - 40) : match.start()]
        if match["flag"] and not compiled(r"(?:^|\s)--[a-z-]*$").search(before):
            continue
        if compiled(_NOT_A_CREDENTIAL).search(before[-14:]):
            continue
        group = "quoted" if match["quoted"] else "bare"
        value = match["quoted"] or _trim(match["bare"], in_query=compiled(r"[?&][\w-]*$").search(before) is not None)
        if value and _is_secret(value, match) and not _stands_in(value):
            done = match.start(group) + len(value)
            if group == "bare" and len(match["bare"]) == _LONGEST and len(value) > _LONGEST // 2:
                done = _end_of_word(text, done)
            yield Span(match.start(group), done, "password" if match["password"] else "secret")


def _end_of_word(text: str, position: int) -> int:
    found = compiled(r"[\s\"'`]").search(text, position)
    return found.start() if found else len(text)


def _trim(value: str, in_query: bool) -> str:
    """Drop what follows a bare value: the next parameter, an escaped line break, or the sentence's punctuation."""
    ending = compiled(r"[&#]" if in_query else r"[;,&][A-Za-z_]{2,30}+=|\\n").search(value)
    return value[: ending.start() if ending else None].rstrip(".,;:)]}\\")


def _stands_in(value: str) -> bool:
    return (
        value.lower() in _STAND_INS
        or "[redacted:" in value
        or compiled(_REFERENCE).match(value) is not None
        or is_placeholder(value)
    )


def _looks_random(value: str) -> bool:
    if len(value) < 12 or not compiled(r"[!-~]++").fullmatch(value) or is_words(value):
        return False
    if compiled(r"[a-z]{0,14}+(?:[A-Z][a-z]{2,14}+\d{0,2}+|ID|API|URL)++").fullmatch(value):
        return False
    has_digit, has_letter = any(map(str.isdigit, value)), any(map(str.isalpha, value))
    return (has_digit and has_letter) or (len(value) >= 20 and not value.islower() and not value.isupper())


def _is_secret(value: str, match: re.Match[str]) -> bool:
    """People choose passwords, so little is asked of those; any other secret has to look generated."""
    quoted = bool(match["quoted"])
    if not quoted and compiled(_CODE).match(value) and not compiled(r"\b[A-Za-z0-9]{24}").search(value):
        return False
    names_another = compiled(_NAMES_A_SECRET).search(value) and compiled(r"[A-Za-z_ :.-]++\d?").fullmatch(value)
    is_path = compiled(r"[~.]{0,2}/|[A-Z]:\\").match(value) and is_words(value.replace("\\", "/"))
    # NAME=value with nothing around the sign is a line of an environment file, where a bare word is no variable.
    environment = match["sign"] == "=" and match[0].isupper() and " " not in match[0]
    if is_path or (names_another and not (environment and value.isalpha() and value.islower())):
        return False
    if _looks_random(value):
        return True
    if not match["password"]:
        return environment and len(value) >= 8 and not value.isdigit() and not value.isupper()
    if quoted and not match["prose"]:
        is_sentence = " " in value and (not value[0].islower() or value[-1] in " .:")
        return len(value) >= 4 and not is_sentence and value[0] not in ",;)+"
    if len(value) < 6:
        return False
    is_phrase = is_words(value) and not value.isalnum()
    return environment or (not is_phrase and compiled(r"\d|[!@#$%^&*+]\w").search(value) is not None)
