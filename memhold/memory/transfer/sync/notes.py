"""Hands sync the notes that may cite a project's files, and stores what it found of them in the checkout.

A sync reaches only the notes that its caller may change, so a private note is checked by its owner's syncs alone.
"""

import re

from memhold.auth.access import Level
from memhold.auth.principals import Principal
from memhold.memory.core.services import Services
from memhold.memory.core.visibility import reachable
from memhold.memory.core.writer import Writer
from memhold.memory.transfer.sync import runs
from memhold.schemas.sync import Changed, Check, ChecksRequest, CitingNote, CitingNotes, Findings, MirrorRequest
from memhold.storage.interface import Tx
from memhold.storage.records import Memory
from memhold.storage.vault import memories, note_checks
from memhold.text.citations import may_name_a_file
from memhold.text.secrets import redact

PAGE = 200
PAGE_BYTES = 1 << 20
_PROJECTS = "projects/"
_PROJECT_TAG = "project:"
_CHECKS_A_TRANSACTION = 50
_BY_A_PERSON_OR_AGENT = ("confirm", "update", "restore")


def citing(services: Services, principal: Principal, request: MirrorRequest) -> CitingNotes:
    mirror = request.namespace
    principal.require(mirror, Level.WRITE, "sync")
    with services.vault(principal).read() as tx:
        writable = reachable(tx, principal, level=Level.WRITE)
        inside = [name for name in writable if _is_inside(name, mirror)]
        elsewhere = [name for name in writable if not name.startswith(_PROJECTS) and mirror.startswith(_PROJECTS)]
        ids = note_checks.candidates(tx, inside, elsewhere, _tag(mirror), services.clock(), request.after, PAGE)
        page, size = CitingNotes(notes=[], next=ids[-1] if len(ids) == PAGE else None), 0
        for memory in memories.previews(tx, ids).values():
            if note := _note(tx, principal, memory, mirror):
                page.notes.append(note)
                if (size := size + len(note.model_dump_json())) > PAGE_BYTES:
                    page.next = note.id
                    break
    return page


def record(services: Services, principal: Principal, request: ChecksRequest) -> Changed:
    changed = 0
    for start in range(0, len(request.checks), _CHECKS_A_TRANSACTION):
        with runs.step(services, principal, request) as writer:
            for check in request.checks[start : start + _CHECKS_A_TRANSACTION]:
                changed += _record(writer, request.namespace, check)
    return Changed(changed=changed)


def _is_inside(namespace: str, mirror: str) -> bool:
    return f"{namespace}/".startswith(f"{mirror}/")


def _tag(mirror: str) -> str:
    return _PROJECT_TAG + mirror.removeprefix(_PROJECTS)


def _note(tx: Tx, principal: Principal, memory: Memory, mirror: str) -> CitingNote | None:
    """None for one that cites nothing, or belongs to another project."""
    projects = {tag for tag in map(str.casefold, memory.tags) if tag.startswith(_PROJECT_TAG)}
    in_project = _is_inside(memory.namespace, mirror) or _tag(mirror) in projects
    text = f"{memory.title}\n{memory.content}"
    checked_by, findings = note_checks.get(tx, memory) or (mirror, None)
    if checked_by != mirror:
        # A note that names no project belongs to the first one in which its files were found.
        if not in_project and principal.can(checked_by, Level.READ):
            return None
        findings = None
    if (projects and not in_project) or not (memory.files or findings or may_name_a_file(text)):
        return None
    commit = str(memory.metadata.get("commit", "")) if memory.revision == 1 else ""
    return CitingNote(
        id=memory.id,
        revision=memory.revision,
        text=text,
        files=list(memory.files),
        written_at=memory.occurred_at if memory.revision == 1 else memory.updated_at,
        commit=commit if re.fullmatch("[0-9a-f]{7,64}", commit) else None,
        in_project=in_project,
        stale=memory.stale,
        settled=memory.revision > 1 and note_checks.cleared_by(tx, memory) in _BY_A_PERSON_OR_AGENT,
        findings=Findings.model_validate(findings) if findings else None,
    )


def _record(writer: Writer, mirror: str, check: Check) -> bool:
    """Returns whether the note changed. One that is missing or out of reach is passed over in the same way."""
    old, policy = memories.get(writer.tx, check.id), writer.principal.tenant.policy
    if not old or not writer.principal.can(old.namespace, Level.WRITE) or old.path or old.revision != check.revision:
        return False
    files = tuple(path for path in check.files if not redact(path, policy.secret_patterns).kinds or path in old.files)
    stale = redact(check.stale, policy.secret_patterns).text if check.stale else None
    new = writer.change(old, "check", files=files, stale=stale)
    note_checks.put(writer.tx, new, mirror, check.findings.model_dump(mode="json", exclude_defaults=True))
    return new is not old
