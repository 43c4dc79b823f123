"""A person's machine: its own home folder, on which the real `memhold` command runs as editors run it."""

import json
import shlex
import subprocess
import sys
from datetime import UTC, datetime

from tests.support.servers import TIMEOUT, clean_environment, free_port


class Laptop:
    """`variables` are environment variables. Hooks get ample time unless a test says otherwise."""

    def __init__(self, home, **variables):
        self.home = home
        home.mkdir(parents=True, exist_ok=True)
        usual = {"MEMHOLD_HOOK_TIMEOUT": TIMEOUT, "PORT": free_port(), "PATH": "/usr/bin:/bin"}
        editors = dict.fromkeys(("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "CLAUDE_CODE_ENTRYPOINT", "CI"))
        self.environment = clean_environment(home, **usual | editors | variables)

    def run(self, command, stdin=b"", cwd=None, **variables):
        environment = self.environment | {name: str(value) for name, value in variables.items()}
        return subprocess.run(
            command, input=stdin, cwd=cwd or self.home, env=environment, capture_output=True, timeout=2 * TIMEOUT
        )

    def memhold(self, *arguments, **options):
        return self.run([sys.executable, "-m", "memhold", *map(str, arguments)], **options)

    def checkout(self, name, project_file=None):
        folder = self.home / "code" / name
        (folder / ".git").mkdir(parents=True)
        (folder / ".git/config").write_text(f'[remote "origin"]\n\turl = git@git.example:acme/{name}.git\n')
        (folder / ".git/HEAD").write_text("ref: refs/heads/main\n")
        if project_file:
            (folder / ".memhold.toml").write_text(project_file)
        return folder

    def files(self):
        return {path: path.read_bytes() for path in self.home.rglob("*") if path.is_file()}


class Chat:
    """A conversation with Claude Code's payloads and transcript. With `settings`, it runs the hooks in that file."""

    def __init__(self, laptop, session, cwd=None, settings=None):
        self.laptop, self.session, self.cwd = laptop, session, cwd or laptop.home
        self.settings = settings and json.loads((laptop.home / settings).read_text())
        self.transcript = laptop.home / f"{session}.jsonl"

    def hook(self, name, **fields):
        """Returns the context that the hook adds, if any."""
        if self.settings:
            command = shlex.split(self.settings["hooks"][name][-1]["hooks"][0]["command"])
        else:
            event = "".join(f"-{letter.lower()}" if letter.isupper() else letter for letter in name)[1:]
            command = [sys.executable, "-m", "memhold", "hook", event]
        common = {"session_id": self.session, "transcript_path": str(self.transcript), "cwd": str(self.cwd)}
        done = self.laptop.run(command, json.dumps({**common, "hook_event_name": name, **fields}).encode(), self.cwd)
        assert done.returncode == 0, done.stderr
        self.complaint = done.stderr.decode()
        if not done.stdout:
            return ""
        output = json.loads(done.stdout)["hookSpecificOutput"]
        assert output["hookEventName"] == name
        return output["additionalContext"]

    def start(self, source="startup"):
        return self.hook("SessionStart", source=source)

    def ask(self, prompt):
        context = self.hook("UserPromptSubmit", prompt=prompt)
        self.record("user", prompt)
        return context

    def answer(self, text):
        self.record("assistant", [{"type": "text", "text": text}])
        return self.hook("Stop", stop_hook_active=False, last_assistant_message=text)

    def record(self, role, content):
        at = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        entry = {"type": role, "isSidechain": False, "message": {"role": role, "content": content}, "timestamp": at}
        with self.transcript.open("a") as file:
            file.write(json.dumps(entry) + "\n")


def acting_as(agent):
    return {"MEMHOLD_URL": agent.client.url, "MEMHOLD_TOKEN": agent.token}
