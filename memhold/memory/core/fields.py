"""The fields that a caller gives a memory: their limits, and the screening that every way in goes through."""

from typing import Any

from memhold.errors import Invalid, TooLarge
from memhold.periods import expiry, period
from memhold.schemas.fields import MOST_TAGS, distinct_tags
from memhold.schemas.fields import Tags as Tags
from memhold.schemas.fields import Title as Title
from memhold.storage.records import Policy
from memhold.text.secrets import redact
from memhold.tracing import stage

CONTENT_BYTES = 256 * 1024
CONDENSE_BYTES = 3 * 1024 * 1024

_TEXTS = ("title", "content", "session", "key", "source")


def merge_tags(*lists: tuple[str, ...]) -> tuple[str, ...]:
    return distinct_tags(sum(lists, ()))[:MOST_TAGS]


def check_size(content: str, limit: int = CONTENT_BYTES) -> None:
    if not content.strip():
        raise Invalid("`content` is empty. Give the text to remember.")
    if (size := len(content.encode())) > limit:
        raise TooLarge(
            f"`content` is {size:,} bytes; the limit is {limit // 1024} kB ({limit:,} bytes). Nothing was saved. "
            "Split it into several memories" + (", or pass condense=true." if limit == CONTENT_BYTES else ".")
        )


def read_times(fields: dict[str, Any], now: float) -> dict[str, Any]:
    """Turns `occurred_at` and `expires_at`, where given, from text into times."""
    times: dict[str, float | None] = {}
    if "occurred_at" in fields:
        times["occurred_at"] = period("occurred_at", fields["occurred_at"], now).start
    if "expires_at" in fields:
        times["expires_at"] = expiry("expires_at", fields["expires_at"], now)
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
    cleaned = fields | {name: clean(fields[name]) for name in _TEXTS if fields.get(name)}
    cleaned |= {name: None for name in ("session", "key", "source") if fields.get(name) == ""}
    if "tags" in fields:
        cleaned["tags"] = distinct_tags(tuple(map(clean, fields["tags"])))
    if not kinds:
        return cleaned, []
    found = ", ".join(kinds)
    if policy.secrets == "refuse":
        raise Invalid(f"Nothing was saved: the text holds a secret ({found}), which this team refuses. Take it out.")
    if "content" in fields:
        check_size(cleaned["content"], limit)
    return cleaned, [f"Secrets were redacted before storing: {found}. If one is real, consider rotating it."]
