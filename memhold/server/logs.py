"""One JSON object a line. A log holds no token and no memory's text, whatever a library or an exception says."""

import json
import logging
import sys
import traceback
from contextvars import ContextVar
from pathlib import Path

from memhold.clock import iso

# What is known about the current request. Layers add to it, and it goes on each of the request's lines.
request_facts: ContextVar[dict[str, object]] = ContextVar("request_facts")

_TRUSTED_LOGGERS = ("memhold", "gunicorn", "uvicorn")


def note(**facts: object) -> None:
    """Adds to the request's line. Pass only names, ids and codes."""
    request_facts.get({}).update(facts)


class JsonFormatter(logging.Formatter):
    """Pass extra fields as `log.info("event", extra={"facts": {...}})`."""

    def format(self, record: logging.LogRecord) -> str:
        # Other libraries put the input that they choke on into their messages, so only the place is kept.
        trusted = record.name.partition(".")[0] in _TRUSTED_LOGGERS
        line: dict[str, object] = {
            "time": iso(record.created),
            "level": record.levelname.lower(),
            "event": record.getMessage().strip() if trusted else f"{record.name}: {record.funcName}:{record.lineno}",
            **request_facts.get({}),
            **getattr(record, "facts", {}),
        }
        if record.exc_info and (error := record.exc_info[1]):
            frames = traceback.extract_tb(error.__traceback__)
            line["exception"] = type(error).__qualname__
            line["stack"] = [f"{'/'.join(Path(f.filename).parts[-2:])}:{f.lineno} {f.name}" for f in frames]
        return json.dumps(line, default=str)


def configure(level: str) -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("memhold").setLevel(level.upper())
    logging.captureWarnings(True)
