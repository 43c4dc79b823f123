"""`memhold hook EVENT [--identity FILE] [--no-ask] [--plugin]`.

Whatever goes wrong, it ends in time and with status 0.
"""

import json
import os
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

# Seconds. Claude Code allows a session's end 1.5 unless told otherwise.
TIME_LIMITS = {"session-start": 4.0, "user-prompt-submit": 2.5, "pre-tool-use": 2.0, "stop": 4.0, "session-end": 1.1}
_EXIT_MARGIN_SECONDS = 0.2


def main(argv: list[str]) -> None:
    event = argv[0] if argv else ""
    if event not in TIME_LIMITS:
        _complain(f"EVENT is one of {', '.join(TIME_LIMITS)}.")
        return
    try:
        _in_time(event, argv[1:])
    except (Exception, KeyboardInterrupt) as error:  # the edge: a hook never fails the editor's turn
        _complain(str(error) or type(error).__name__)


def _in_time(event: str, flags: list[str]) -> None:
    began = time.monotonic()  # before the imports, which count against the limit
    from memhold.client import config

    end = began + (config.hook_timeout() or TIME_LIMITS[event])
    # Socket timeouts cover neither name lookups, nor a reply that trickles in, nor an input that never ends.
    watchdog = threading.Timer(end - time.monotonic(), os._exit, [0])
    watchdog.daemon = True
    watchdog.start()
    try:
        _run(event, flags, end - _EXIT_MARGIN_SECONDS)
    finally:
        watchdog.cancel()


def _run(event: str, flags: list[str], deadline: float) -> None:
    from memhold.client import config
    from memhold.client.hooks import events
    from memhold.client.hooks.payload import Payload
    from memhold.client.identity import find_identity, identity_file, read_identity
    from memhold.errors import Unauthenticated

    raw = sys.stdin.buffer.read()
    try:
        fields = json.loads(raw.decode(json.detect_encoding(raw), errors="replace"))
    except ValueError:
        fields = None
    if not isinstance(fields, dict):
        raise ValueError("Standard input must hold the editor's JSON object.")
    payload, file = Payload(event, fields), _flag(flags, "--identity")
    # Cursor can also run Claude Code's hooks, which would do everything twice, and as the wrong agent.
    from_plugin = "--plugin" in flags
    if payload.from_cursor and (from_plugin or (file and Path(file).stem == "claude-code")):
        return
    url = _flag(flags, "--url")
    # A person who has also run `memhold setup` for this server has their own hooks, or has chosen to have none.
    if from_plugin and (own := read_identity(identity_file("claude-code"))) and own.url == url:
        return
    try:
        identity = find_identity(Path(file) if file else None, url, _flag(flags, "--token"))
    except Unauthenticated:
        if from_plugin and event == "session-start":  # the editor hides what a hook complains of
            _print({"systemMessage": f"memhold's hooks are off until you run `memhold login {url}`."})
        raise
    asks = "--no-ask" not in flags and not payload.is_unattended(config.environment())
    events.Hook(payload, identity, deadline, _print, asks=asks).run()


def _flag(flags: list[str], name: str) -> str | None:
    return flags[flags.index(name) + 1] if name in flags[:-1] else None


def _print(output: dict[str, object]) -> None:
    # Unbuffered, or a closed pipe would fail again as Python exits, and change the status.
    with open(sys.stdout.fileno(), "wb", closefd=False) as stream:
        stream.write(json.dumps(output).encode() + b"\n")


def _complain(message: str) -> None:
    with suppress(OSError):
        os.write(2, f"memhold hook: {message}\n".encode(errors="replace"))
