"""The edge of the command line: each way to fail becomes a message, a non-zero status and, with --json, one value."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import takewhile

import click

from memhold.client import missing
from memhold.errors import Invalid, MemholdError
from memhold.text.quoting import printable


class Interrupted(MemholdError):
    code = "interrupted"


class NotInstalled(MemholdError):
    code = "not_installed"


@contextmanager
def reported(words: Sequence[str]) -> Iterator[None]:
    """`words` are the arguments as typed, since a mistake in them leaves none parsed."""
    options = list(takewhile(lambda word: word != "--", words))

    def as_json(error: MemholdError) -> None:
        if "--json" in options:
            with suppress(OSError):
                click.echo(json.dumps(error.as_json()))

    try:
        yield
    except BrokenPipeError:
        raise  # The reader has seen enough, and click ends quietly.
    except (MemholdError, OSError) as error:
        failure = error if isinstance(error, MemholdError) else _from_the_system(error)
        as_json(failure)
        raise click.ClickException(printable(failure.message)) from error
    except ModuleNotFoundError as error:
        failure = NotInstalled(f"This command {missing.advice(error.name)}.")
        as_json(failure)
        raise click.ClickException(failure.message) from error
    except click.UsageError as error:
        dashed = isinstance(error, click.NoSuchOption) and any(word[:1] == "-" and " " in word for word in options)
        message = error.format_message() + (" Put -- before text that starts with a dash." if dashed else "")
        as_json(Invalid(message))
        if dashed:
            raise click.UsageError(message, error.ctx) from error
        raise
    except (KeyboardInterrupt, click.Abort):
        as_json(Interrupted("Stopped before it had finished."))
        raise


def _from_the_system(error: OSError) -> MemholdError:
    place = f": {error.filename}" if error.filename else ""
    return MemholdError(f"{error.strerror or error}{place}.")
