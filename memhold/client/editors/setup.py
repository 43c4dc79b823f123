"""Sets one editor up, or undoes that."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from memhold.client import sharing
from memhold.client.editors import entries
from memhold.client.editors.catalog import Editor
from memhold.client.editors.keys import Keys, current_identity
from memhold.client.editors.settings_file import SettingsFile
from memhold.client.editors.skill import SkillFile
from memhold.client.identity import Identity, identity_file
from memhold.client.project import Project, find_project
from memhold.errors import MemholdError

Status = Literal["configured", "removed", "unchanged", "failed"]
_TIMEOUT = 10


@dataclass
class Outcome:
    client: str
    status: Status
    agent: str | None = None
    files: dict[str, str] = field(default_factory=dict)
    """The lines that change in each file."""
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Setup:
    keys: Keys
    dry_run: bool = False
    hooks: bool = True
    own_token: bool = False
    ask: bool = True

    def apply(self, editor: Editor, *, remove: bool = False) -> Outcome:
        """One editor's failure is reported in its outcome, so that it does not stop the others."""
        try:
            return self._remove(editor) if remove else self._add(editor)
        except MemholdError as error:
            return Outcome(editor.name, "failed", notes=[error.message])
        except OSError as error:
            return Outcome(editor.name, "failed", notes=[f"Cannot write {error.filename}: {error.strerror}."])

    def _add(self, editor: Editor) -> Outcome:
        files = self._with_entries(editor)  # first, so that no key is made for an editor whose files are unusable
        if self.dry_run:
            identity = current_identity(editor.name)
            new_key = identity is None
        else:
            identity, new_key = self.keys.provide(editor.name, own_token=self.own_token)
            files = self._with_entries(editor)  # a running editor may have written them meanwhile
        changes = self._write([*files, *_skill(editor, wanted=True)])
        notes = [f"Its key is kept in {identity_file(editor.name)}."] if new_key else []
        if (changes or new_key) and not self.dry_run:
            notes.append(
                f"Restart {editor.title}. {editor.next_step if self.hooks or not editor.hooks else ''}".strip()
            )
        if identity and self.hooks and editor.hooks and not self.dry_run:
            notes += _where_captures_go(identity)
        status: Status = "configured" if changes or new_key else "unchanged"
        return Outcome(editor.name, status, identity.agent if identity else None, changes, notes)

    def _remove(self, editor: Editor) -> Outcome:
        identity = current_identity(editor.name)
        changes = self._write([*entries.without_entries(editor), *_skill(editor, wanted=False)])
        notes = self.keys.withdraw(editor.name, identity) if identity and not self.dry_run else []
        status: Status = "removed" if changes or identity else "unchanged"
        return Outcome(editor.name, status, identity.agent if identity else None, changes, notes)

    def _with_entries(self, editor: Editor) -> list[SettingsFile]:
        return entries.with_entries(
            editor, entries.launcher(), identity_file(editor.name), hooks=self.hooks, ask=self.ask
        )

    def _write(self, files: Sequence[SettingsFile | SkillFile]) -> dict[str, str]:
        changed = [file for file in files if file.changed]
        for file in () if self.dry_run else changed:
            file.write()
        return {str(file.path): file.diff() for file in changed}


def _where_captures_go(identity: Identity) -> list[str]:
    """For the current checkout; outside one, for any. Set-up has succeeded even if the server does not say."""
    try:
        project = identity.project(Path(), _TIMEOUT) or Project("name", Path())
        text = sharing.describe(identity.client(_TIMEOUT), project)
    except MemholdError:
        return ["Run `memhold doctor` in a checkout to see where its captures go."]
    return [text if find_project(Path()) else f"In a git checkout: {text.replace(project.namespace, 'its project')}"]


def _skill(editor: Editor, *, wanted: bool) -> list[SkillFile]:
    return [SkillFile(editor.skills, wanted=wanted)] if editor.skills else []
