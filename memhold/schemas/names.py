"""What names, namespaces, patterns and subjects may look like."""

import re
import unicodedata
from collections.abc import Callable
from fnmatch import fnmatchcase
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from memhold.schemas.base import as_list, lower_case

NAME_LENGTH = 64
NAMESPACE_LENGTH = 160

_NAME = "[a-z0-9][a-z0-9._-]*"
_PART = r"(?!\.+(?:/|$))[a-z0-9._-]+"
_WILD_PART = r"(?!\.+(?:/|$))[a-z0-9._*-]+"
# An end user's namespace is agents/AGENT/@HASH. No other name can hold this sign.
END_USER_MARK = "@"
_END_USER = f"agents/{_NAME}/{END_USER_MARK}[0-9a-f]{{32}}"
_LETTERS = "lower-case letters, digits, '.', '_' and '-'"


def matches(pattern: str, name: str) -> bool:
    """`*` stands for anything, `/` included. No other character of a valid pattern means anything to fnmatch."""
    return fnmatchcase(name, pattern) if "*" in pattern else pattern == name


def is_end_user(namespace: str) -> bool:
    return END_USER_MARK in namespace


def example_of(pattern: str) -> str:
    """A name that fits the pattern, to ask what rights a new namespace there would bring."""
    return pattern.replace("*", "_")


def name_from(text: str) -> str:
    """The nearest valid name, with room for a number after it. Empty if the text has no Latin letter or digit."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", text).lower() if not unicodedata.combining(c))
    return re.sub("[^a-z0-9._]+", "-", plain.replace("'", "")).lstrip("._-")[: NAME_LENGTH - 8].rstrip("._-")


def _shaped(shape: str, longest: int, rule: str) -> Callable[[str], str]:
    def check(value: str) -> str:
        if len(value) > longest or not re.fullmatch(shape, value):
            raise ValueError(f"should be {rule}, {longest} characters at most")
        return value

    return check


_name = _shaped(_NAME, NAME_LENGTH, f"a name of {_LETTERS}, starting with a letter or digit")
_namespace = _shaped(f"{_PART}(/{_PART})*|{_END_USER}", NAMESPACE_LENGTH, f"like shared or projects/api: {_LETTERS}")
_pattern = _shaped(
    f"{_WILD_PART}(/{_WILD_PART})*|{_END_USER}", NAMESPACE_LENGTH, f"like shared or projects/*: {_LETTERS}"
)
_subject = _shaped(
    rf"\*|(user|group):{_NAME}|agent:{_WILD_PART}", NAME_LENGTH + 6, "*, group:NAME, user:NAME or agent:NAME"
)

Name = Annotated[str, BeforeValidator(lower_case), AfterValidator(_name)]
Namespace = Annotated[str, BeforeValidator(lower_case), AfterValidator(_namespace)]
Pattern = Annotated[str, BeforeValidator(lower_case), AfterValidator(_pattern)]
Patterns = Annotated[tuple[Pattern, ...], Field(min_length=1, max_length=50), BeforeValidator(as_list)]
Subject = Annotated[str, BeforeValidator(lower_case), AfterValidator(_subject)]


def author_spellings(typed: str) -> list[str]:
    """The authors that a typed name may mean, likeliest first. In the console, `ben` writes as `ben (console)`."""
    name = typed.strip().lower()
    return list(dict.fromkeys([typed, name, f"{name.removesuffix(' (console)')} (console)"]))
