"""Checks of the backups, which need the operator key."""

from collections.abc import Iterator
from urllib.parse import urlsplit

from memhold import local_files
from memhold.client.doctor.check import Check
from memhold.client.doctor.context import DoctorContext
from memhold.schemas.backups import BucketStatus, NoBucketStatus


def checks(context: DoctorContext) -> Iterator[Check]:
    if not context.caller or not context.caller["operator"]:
        return
    reply = context.client.request("GET", "/backup/status")
    status = BucketStatus.model_validate(reply) if reply["mode"] == "bucket" else NoBucketStatus.model_validate(reply)
    if isinstance(status, BucketStatus):
        yield _copies(status)
    elif status.mode == "local" and urlsplit(context.client.url).hostname not in local_files.LOOPBACK_HOSTS:
        yield Check("backups", "warn", "the server's disk is the only copy", status.advice)
    else:
        yield Check("backups", "pass", status.advice)
    if aside := status.set_aside:
        detail = f"{len(aside)} replaced files are kept, such as {aside[-1]}"
        yield Check("set aside", "warn", detail, "Take what you need from them (see docs/backups.md), and delete them.")


def _copies(status: BucketStatus) -> Check:
    lag = f"the bucket is {status.lag_seconds:.1f} seconds behind"
    if status.fenced:
        return Check(
            "backups", "fail", status.problem or "fenced", "Stop this server. See docs/backups.md, on two servers."
        )
    if status.problem:
        fix = "Mend that, and the backlog is sent by itself. Until then, keep the data folder."
        return Check("backups", "fail", f"{lag}. {status.problem}", fix)
    if not status.ok:
        return Check("backups", "warn", lag, "See `memhold backup status`. If it lasts, use a bucket nearer by.")
    return Check("backups", "pass", f"{lag}, and keeps {status.retention_days:g} days")
