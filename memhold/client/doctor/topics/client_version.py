"""Whether this client is the one that the server hands out."""

import re
from collections.abc import Iterator
from importlib import metadata

from memhold import __version__
from memhold.client.doctor.check import Check
from memhold.client.doctor.context import DoctorContext

_NAME = "client version"


def checks(context: DoctorContext) -> Iterator[Check]:
    if context.reachable:
        offer = context.client.send("GET", "/client", headers={"Accept": "application/json"}).fields()
        if "version" in offer:  # release 0.1.0 offers none
            yield compare(context.client.url, offer, __version__, _installed_build())


def compare(url: str, offer: dict[str, str], version: str, build: str | None) -> Check:
    """`build` is None for a full installation, which only its version can date."""
    theirs = str(offer["version"])
    if _numbers(version) > _numbers(theirs):
        return Check(_NAME, "pass", f"this client ({version}) is newer than the server ({theirs})")
    if _numbers(version) == _numbers(theirs) and build in (None, offer.get("build")):
        return Check(_NAME, "pass", f"this client and the server are both {version}")
    behind = f"is {version}, behind the server's {theirs}" if version != theirs else "is not the server's own build"
    # The address is put together here, since people paste this line into a shell.
    wheel = f"{url}/client/memhold-{re.sub(r'[^0-9a-z.]', '', theirs)}-py3-none-any.whl"
    fix = f"Run: uv tool install --force {wheel}  (or: pipx install --force, pip install --force-reinstall)"
    return Check(
        _NAME, "warn", f"this client {behind}", fix if build else f"Upgrade memhold. For the light client: {fix}"
    )


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d{1,9}", version)[:3]]


def _installed_build() -> str | None:
    try:
        return metadata.distribution("memhold").read_text("BUILD")
    except metadata.PackageNotFoundError:
        return None
