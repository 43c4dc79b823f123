"""The Agent Skill (agentskills.io) that teaches an agent when to search, what to save and how to correct."""

from contextlib import suppress
from importlib.resources import files
from pathlib import Path

from memhold.client.whole_file import replacing

# In the skill's front matter. A person who edits the skill removes this line to keep their version.
_MARK = b"installed-by: memhold"


class SkillFile:
    """The skill in one folder of skills, to be installed or removed. Somebody else's of that name is left alone."""

    def __init__(self, skills: Path, *, wanted: bool = True) -> None:
        self.path = skills / "memhold" / "SKILL.md"
        self._wanted = files(__package__).joinpath("SKILL.md").read_bytes() if wanted else None
        present = self.path.read_bytes() if self.path.exists() else None
        self.changed = present != self._wanted and (present is None or _MARK in present)

    def diff(self) -> str:
        return "+(the memhold skill)" if self._wanted else "-(the memhold skill)"

    def write(self) -> None:
        if self._wanted is None:
            self.path.unlink()
            with suppress(OSError):  # the folder holds something else too
                self.path.parent.rmdir()
            return
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(self.path, keep_mode=True) as file:
            file.write(self._wanted)
