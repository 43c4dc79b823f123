"""`memhold doctor`'s checks on editors, on what their hooks could not send, and on the current checkout."""

import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from memhold.client import config, sharing
from memhold.client.doctor.check import Check
from memhold.client.doctor.context import DoctorContext
from memhold.client.editors import entries
from memhold.client.editors.catalog import Editor, Machine, editors
from memhold.client.hooks.spool import Spool
from memhold.client.http import Unreachable
from memhold.client.identity import Identity, find_identity, identity_file
from memhold.client.project import find_project
from memhold.errors import MemholdError

_TIMEOUT = 10


def checks(context: DoctorContext) -> Iterator[Check]:
    """Says nothing of an editor that was never set up."""
    for editor in editors(Machine.here()).values():
        if identity_file(editor.name).exists() or _names_missing_identity(editor):
            yield _check(editor)
    yield from _check_spools()
    if (project := find_project(Path())) and project.problem:
        yield Check("project", "warn", project.problem, "Correct the file. Until then, captures stay private.")
    elif project:
        with suppress(MemholdError):  # other checks report a missing credential or server
            identity = find_identity(None, context.client.url, context.client.token)
            project = identity.project(Path(), _TIMEOUT) or project
            yield Check("project", "pass", f"{project.namespace}. {sharing.describe(context.client, project)}")


def _check(editor: Editor) -> Check:
    again = f"Run `memhold setup {editor.name}`."
    file = identity_file(editor.name)
    try:
        identity = find_identity(file)
        if problem := _file_problem(editor, file):
            return Check(editor.name, "fail", problem, again)
        missing = _missing_hooks(editor)
        reached = _reach(identity)
    except Unreachable as error:
        return Check(editor.name, "fail", error.message, f"Start that server, or log in to another. {again}")
    except MemholdError as error:
        return Check(editor.name, "fail", error.message, again)
    if os.name != "nt" and stat.S_IMODE(file.stat().st_mode) & 0o077:
        return Check(editor.name, "warn", f"others can read {file}", f"chmod 600 {file}")
    if editor.hooks and missing and set(missing) <= set(editor.hooks.added_later):
        return Check(editor.name, "pass", f"{reached}, with hooks. {again[:-1]} to add the newer {', '.join(missing)}")
    if editor.hooks and 0 < len(missing) < len(editor.hooks.events):
        return Check(editor.name, "warn", f"{editor.hooks.file} lacks the hooks {', '.join(missing)}", again)
    return Check(editor.name, "pass", f"{reached}, {'with' if editor.hooks and not missing else 'without'} hooks")


def _names_missing_identity(editor: Editor) -> bool:
    try:
        return str(identity_file(editor.name)) in entries.server_command(editor)
    except MemholdError:
        return False


def _file_problem(editor: Editor, file: Path) -> str | None:
    command = entries.server_command(editor)
    if str(file) not in command:
        return f"{editor.file} does not start memhold with this editor's key"
    if not shutil.which(command[0]):
        return f"{editor.file} starts {command[0]}, which no longer exists"
    return None


def _missing_hooks(editor: Editor) -> list[str]:
    if editor.hooks is None:
        return []
    document = entries.read(editor.hooks.file)
    return [name for name in editor.hooks.events if not any(entries.our_hooks(document, name))]


def _reach(identity: Identity) -> str:
    client = identity.client(_TIMEOUT)
    try:
        return f"{client.request('GET', '/whoami')['agent']} at {client.url}"
    except Unreachable:
        if identity.local_data is None:
            raise
        return f"{identity.agent} on the local server, which starts when it is needed"


def _check_spools() -> Iterator[Check]:
    for spool in map(Spool, sorted((config.state_folder() / "agents").glob("*/"))):
        if waiting := spool.waiting():
            fix = "They go with the next hook that reaches the server as their agent. To drop them, delete the folder."
            yield Check("spool", "warn", f"{len(waiting)} captures wait in {spool.folder}", fix)
        if refused := spool.refused():
            fix = "Each has its reason beside it. Save what matters with `memhold save`, then delete the folder."
            yield Check("spool", "warn", f"the server refused {len(refused)} captures: {spool.refused_folder}", fix)
