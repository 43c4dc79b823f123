"""With the operator key: the server's disk, its model and its databases."""

from collections.abc import Iterator

from memhold.client.doctor.check import Check
from memhold.client.doctor.context import DoctorContext
from memhold.client.http import Client

DISK_WARNING_MB = 200
DISK_FAILURE_MB = 20
_NAMED = 10
_RESTORE = "With a bucket, run this again: a damaged file is restored on its next use. Otherwise restore a backup."


def checks(context: DoctorContext) -> Iterator[Check]:
    if not (context.caller and context.caller["operator"]):
        return
    found = context.client.request("GET", "/diagnosis")
    if found["disk_free_bytes"] is not None:
        yield _disk(found["disk_free_bytes"] // 2**20)
    if found["model_problem"]:
        fix = "Check MEMHOLD_MODEL and MEMHOLD_MODEL_DIR, and read the server's log. It keeps trying by itself."
        yield Check("model", "fail", f"search is by keyword only: {found['model_problem']}", fix)
    else:
        yield Check("model", "pass", f"{found['model']} is loaded")
    if found["accounts_problem"]:
        yield Check("integrity", "fail", f"the accounts: {found['accounts_problem']}", _RESTORE)
    else:
        yield _vaults(context.client)


def _disk(free_mb: int) -> Check:
    if free_mb >= DISK_WARNING_MB:
        return Check("disk", "pass", f"{free_mb:,} MB free")
    fix = "Free some space or extend the volume. Saves resume without a restart."
    return Check("disk", "warn" if free_mb >= DISK_FAILURE_MB else "fail", f"only {free_mb} MB free", fix)


def _vaults(client: Client) -> Check:
    problems: dict[str, str] = {}
    checked, after = 0, ""
    while after is not None:
        page = client.request("GET", "/diagnosis/vaults", {"after": after})
        checked, problems, after = checked + page["checked"], problems | page["problems"], page["next_after"]
    if not problems:
        return Check("integrity", "pass", f"the accounts and {checked:,} vault(s) are sound")
    named = " ".join(f"{name}: {problem}" for name, problem in list(problems.items())[:_NAMED])
    return Check("integrity", "fail", f"{len(problems)} of {checked:,} vault(s) cannot be used. {named}", _RESTORE)
