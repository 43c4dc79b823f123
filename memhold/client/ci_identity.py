"""Trades a CI job's identity token for an access token, so that the job needs no stored key. See docs/sign-in.md."""

import hashlib
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlencode, urlsplit

from memhold.client import saved_login
from memhold.client.http import Client
from memhold.client.private_files import locked, read_record, write_record
from memhold.errors import Unauthenticated, Unavailable

TIMEOUT_SECONDS = 30
_BEARER_GRANT = "urn:ietf:params:oauth:grant-type:jwt-bearer"


def access_token(url: str, variables: Mapping[str, str], state_folder: Path) -> str:
    if given := variables.get("MEMHOLD_ID_TOKEN", "").strip():
        return _once_per_job(url, given, state_folder)
    return _exchange(url, _from_github(variables))[0]


def _from_github(variables: Mapping[str, str]) -> str:
    address, permit = variables.get("ACTIONS_ID_TOKEN_REQUEST_URL"), variables.get("ACTIONS_ID_TOKEN_REQUEST_TOKEN")
    if not address or not permit:
        raise Unauthenticated(
            "MEMHOLD_AUDIENCE is set, but this job has no identity token. In GitHub Actions, add "
            "`id-token: write` to the job's permissions. Elsewhere, put the job's token in MEMHOLD_ID_TOKEN."
        )
    parts = urlsplit(address)
    query = "&".join(filter(None, [parts.query, urlencode({"audience": variables["MEMHOLD_AUDIENCE"]})]))
    response = Client(f"{parts.scheme}://{parts.netloc}", permit, TIMEOUT_SECONDS).send("GET", f"{parts.path}?{query}")
    if not isinstance(token := response.fields().get("value"), str):
        raise Unavailable(f"GitHub gave this job no identity token: {response.reason()}")
    return token


def _once_per_job(url: str, identity_token: str, state_folder: Path) -> str:
    """The server accepts an identity token once, and a job has only one. So its commands share the access token."""
    job = hashlib.sha256(f"{url} {identity_token}".encode(errors="replace")).hexdigest()
    file = state_folder / f"ci-token-{job[:32]}.json"
    with locked(file.with_suffix(".lock"), time.monotonic() + 2 * TIMEOUT_SECONDS):
        kept = read_record(file) or {}
        if time.time() < kept.get("expires_at", 0):
            return str(kept["access_token"])
        token, seconds = _exchange(url, identity_token)
        with suppress(OSError):  # this command can still run
            write_record(file, {"access_token": token, "expires_at": time.time() + seconds})
        return token


def _exchange(url: str, identity_token: str) -> tuple[str, float]:
    response = saved_login.post(url, "/token", TIMEOUT_SECONDS, grant_type=_BEARER_GRANT, assertion=identity_token)
    reply = response.fields()
    if "access_token" not in reply:
        refusal = Unavailable if response.status >= 500 else Unauthenticated
        raise refusal(f"{url} did not accept this job's identity token: {response.reason()}")
    return reply["access_token"], reply["expires_in"]
