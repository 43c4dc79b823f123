"""Conditions on a memory's `metadata` and `files`. Each of their values is stored as a facet: a name and a text.

A value's text starts with a letter for its type and sorts as the value does, so one index serves every comparison.
These texts are stored, so a change to them needs a migration.
"""

import hashlib
import struct
from dataclasses import dataclass
from typing import TypeAlias

from memhold.text.paths import ROOT

# No metadata key starts with a $.
FILE = "$file"
# PostgreSQL indexes entries of up to 2,700 bytes. A longer text keeps its start, for order, and a hash, for equality.
_LONGEST = 400


@dataclass(frozen=True, slots=True)
class Holds:
    """The memory has a facet of this name with one of `values`."""

    name: str
    values: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Within:
    """The memory has a facet of this name from `low` up to, not including, `high`."""

    name: str
    low: str
    high: str


@dataclass(frozen=True, slots=True)
class Not:
    condition: "Condition"


@dataclass(frozen=True, slots=True)
class AllOf:
    conditions: tuple["Condition", ...]


@dataclass(frozen=True, slots=True)
class AnyOf:
    conditions: tuple["Condition", ...]


Condition: TypeAlias = Holds | Within | Not | AllOf | AnyOf


def encoded(value: bool | float | str) -> str:
    if isinstance(value, bool):
        return f"b{value:d}"
    if isinstance(value, str):
        digest = hashlib.sha256(value.encode()).hexdigest()[:32] if len(value) > _LONGEST else ""
        return f"s{value[:_LONGEST]}{digest}"
    (bits,) = struct.unpack(">Q", struct.pack(">d", value + 0.0))  # adding 0.0 turns -0.0 into 0.0
    return f"n{bits ^ (2**64 - 1 if bits >> 63 else 2**63):016x}"


def just_after(text: str) -> str:
    """The first text that sorts after this one. None holds a NUL."""
    return f"{text}\x01"


def of_same_type(text: str) -> tuple[str, str]:
    """The range of all texts of this one's type."""
    return text[0], chr(ord(text[0]) + 1)


def exists(name: str) -> Within:
    return Within(name, "a", "z")


def encoded_path(path: str) -> str:
    return encoded(path.casefold())


def touching(path: str) -> Condition:
    """One of the memory's files is this normalised path, lies under it, or is a folder above it."""
    if path == ROOT:
        return exists(FILE)
    folders = [path[:end] for end, sign in enumerate(f"{path}/") if sign == "/"]
    above = Holds(FILE, tuple(map(encoded_path, [ROOT, *folders])))
    return AnyOf((above, Within(FILE, encoded_path(f"{path}/"), encoded_path(f"{path}0"))))  # 0 follows /
