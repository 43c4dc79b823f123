"""Runs the checks in order, stopping where a failure makes the rest meaningless."""

import importlib
import os
import pkgutil
import stat
from collections.abc import Iterator
from urllib.parse import urlsplit

from memhold import local_files
from memhold.client import config
from memhold.client.config import Target
from memhold.client.doctor import topics
from memhold.client.doctor.check import Check
from memhold.client.doctor.context import DoctorContext
from memhold.client.doctor.server import check_server
from memhold.client.doctor.tools import check_tools
from memhold.client.http import Refused, Unreachable
from memhold.errors import MemholdError, Unauthenticated

TIMEOUT_SECONDS = 30
_GET_A_KEY = "Run `memhold login URL`, set MEMHOLD_TOKEN to a key, or start a local server with `memhold serve`."


def run_checks(url: str | None, token: str | None) -> Iterator[Check]:
    try:
        target = config.find_target(url, token)
        client = target.client(TIMEOUT_SECONDS)
    except MemholdError as error:
        yield Check("configuration", "fail", error.message, "Correct MEMHOLD_URL and MEMHOLD_TOKEN, or log in again.")
        return
    yield _configuration(target)
    yield _key_files(target)
    context = DoctorContext(client)
    try:
        yield from check_server(client)
        context.reachable = True
        if target.token:
            yield from _signed_in(context)
    except Unreachable as error:
        yield Check("health", "fail", error.message, "Start the server with `memhold serve`, or correct MEMHOLD_URL.")
    yield from _topics(context)


def _topics(context: DoctorContext) -> Iterator[Check]:
    for name in sorted(module.name for module in pkgutil.iter_modules(topics.__path__)):
        try:
            yield from importlib.import_module(f"{topics.__name__}.{name}").checks(context)
        except (MemholdError, OSError) as error:
            yield Check(name.replace("_", " "), "fail", str(error), "Put that right, and run this again.")


def _signed_in(context: DoctorContext) -> Iterator[Check]:
    try:
        caller = context.client.request("GET", "/whoami")
    except (Refused, Unauthenticated) as error:
        yield Check("credential", "fail", error.message, _GET_A_KEY if error.status == 401 else "Ask the operator.")
        return
    is_operator = caller["operator"]  # raises if that was not memhold's answer
    context.caller = caller
    if is_operator:
        yield Check("credential", "pass", "the operator key; tools are checked only with an agent's key")
    else:
        yield from check_tools(context.client)


def _configuration(target: Target) -> Check:
    if target.token is None:
        return Check("configuration", "fail", f"there is no credential for {target.url}", _GET_A_KEY)
    parts = urlsplit(target.url)
    if parts.scheme == "http" and parts.hostname not in local_files.LOOPBACK_HOSTS:
        return Check("configuration", "warn", f"the token travels unencrypted to {target.url}", "Use an https URL.")
    return Check("configuration", "pass", f"{target.url}, with the token from {target.source}")


def _key_files(target: Target) -> Check:
    local = [config.data_folder() / name for name in (local_files.OPERATOR_KEY, local_files.OWNER_KEY)]
    files = [path for path in dict.fromkeys([target.file, *local]) if path and os.path.exists(path)]
    # Windows has no such mode bits; a profile folder is private there by default.
    exposed = [str(path) for path in files if os.name != "nt" and stat.S_IMODE(path.stat().st_mode) & 0o077]
    if exposed:
        return Check("key files", "warn", f"others can read {', '.join(exposed)}", f"chmod 600 {' '.join(exposed)}")
    return Check("key files", "pass", "only you can read them" if files else "none in use")
