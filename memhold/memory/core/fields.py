"""Checks the size of what a caller gives a memory, and takes secrets out of it. Every way of storing text uses this."""

from collections.abc import Callable
from typing import Any

from memhold.errors import Invalid, TooLarge
from memhold.periods import expiry, period
from memhold.schemas.fields import MOST_TAGS, Are, distinct_tags, fields_that, tag_key
from memhold.storage.records import Policy
from memhold.text.secrets import redact
from memhold.tracing import stage

CONTENT_BYTES = 256 * 1024
CONDENSE_BYTES = 3 * 1024 * 1024

_REDACTED = fields_that(Are.REDACTED)


def merge_tags(existing: tuple[str, ...], new: tuple[str, ...]) -> tuple[str, ...]:
    held = set(map(tag_key, existing))
    return (*existing, *(tag for tag in new if tag_key(tag) not in held))[:MOST_TAGS]


def check_size(content: str, limit: int = CONTENT_BYTES) -> None:
    if not content.strip():
        raise Invalid("`content` is empty. Give the text to remember.")
    if (size := len(content.encode())) > limit:
        raise TooLarge(
            f"`content` is {size:,} bytes; the limit is {limit // 1024} kB ({limit:,} bytes). Nothing was saved. "
            "Split it into several memories" + (", or pass condense=true." if limit == CONTENT_BYTES else ".")
        )


def read_times(fields: dict[str, Any], now: float, time_zone: str) -> dict[str, Any]:
    """Turns `occurred_at` and `expires_at`, where given, from text into times.

    A date with no time is that day in the team's `time_zone`, as in a filter. A time with no offset is UTC.
    """

    def zone_for(name: str) -> str:
        return time_zone if len(fields[name].strip()) <= len("2026-03-14") else "UTC"

    times: dict[str, float | None] = {}
    if "occurred_at" in fields:
        times["occurred_at"] = period("occurred_at", fields["occurred_at"], now, zone_for("occurred_at")).start
    if "expires_at" in fields:
        times["expires_at"] = expiry("expires_at", fields["expires_at"], now, zone_for("expires_at"))
    return fields | times


@stage("remove secrets")
def screen(policy: Policy, fields: dict[str, Any], limit: int = CONTENT_BYTES) -> tuple[dict[str, Any], list[str]]:
    """Checks the content's size and takes secrets out of every text. Returns the fields to store, and warnings."""
    kinds: dict[str, None] = {}

    def clean(text: str) -> str:
        redaction = redact(text, policy.secret_patterns)
        kinds.update(dict.fromkeys(redaction.kinds))
        return redaction.text

    if "content" in fields:
        check_size(fields["content"], limit)
    cleaned = fields | {name: _cleaned(fields[name], clean) for name in _REDACTED if fields.get(name)}
    cleaned |= {name: None for name in _REDACTED if name != "title" and fields.get(name) == ""}
    if "tags" in fields:
        cleaned["tags"] = distinct_tags(cleaned["tags"])
    if not kinds:
        return cleaned, []
    found = ", ".join(kinds)
    if policy.secrets == "refuse":
        raise Invalid(f"Nothing was saved: the text holds a secret ({found}), which this team refuses. Take it out.")
    if "content" in fields:
        check_size(cleaned["content"], limit)
    return cleaned, [f"Secrets were redacted before storing: {found}. If one is real, consider rotating it."]


def _cleaned(value: Any, clean: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {clean(key): _cleaned_entry(clean(key), item, clean) for key, item in value.items()}
    return clean(value) if isinstance(value, str) else tuple(map(clean, value))


def _cleaned_entry(key: str, value: Any, clean: Callable[[str], str]) -> Any:
    """A metadata value is also read beside its key, since a key such as `password` is what shows it to be a secret."""
    if isinstance(value, list):
        return [_cleaned_entry(key, item, clean) for item in value]
    start, alone = f'{key}="', clean(str(value))
    beside = clean(f'{start}{alone}"')
    text = beside.removeprefix(start).removesuffix('"')
    return value if text == str(value) else text
