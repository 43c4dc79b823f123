"""Writes a Claude Code plugin for one server, and a marketplace that lists it. Neither holds a secret.

The tools sign in through the browser. The hooks run the `memhold` command, with each person's own login.
"""

import hashlib
import shlex
from collections.abc import Mapping
from pathlib import Path

from memhold import __version__
from memhold.client.editors import entries
from memhold.client.editors.catalog import claude_code_hooks
from memhold.client.editors.settings_file import SettingsFile
from memhold.client.editors.skill import SkillFile
from memhold.errors import Invalid

NAME = "memhold"
_DESCRIPTION = "The memory that this team's agents share: tools, hooks and a skill."


def build(folder: Path, url: str, *, ask: bool = True) -> tuple[str, list[Path]]:
    """Returns the marketplace's name and every file. What else the files hold stays, such as other plugins."""
    # One command has to suit both Bash and PowerShell, which quote differently.
    if shlex.quote(url) != url:
        raise Invalid(f"{url} has characters that a shell would act on. Pass a plainer address with --url.")
    root = folder / "plugins" / NAME
    hooks = _opened(root / "hooks/hooks.json")
    flags = ["--url", url, "--plugin", *([] if ask else ["--no-ask"])]
    entries.put_hooks(hooks.document, claude_code_hooks(hooks.path), [NAME], flags)
    servers = _with(root / ".mcp.json", {"mcpServers": {NAME: {"type": "http", "url": f"{url}/mcp"}}})
    # Claude Code updates a plugin only when its version changes.
    version = f"{__version__}+{hashlib.sha256(hooks.document.text.encode()).hexdigest()[:8]}"
    about = {"name": NAME, "version": version, "description": _DESCRIPTION, "author": {"name": NAME}}
    manifest = _with(root / ".claude-plugin/plugin.json", about)
    marketplace = _marketplace(folder / ".claude-plugin/marketplace.json")
    files: list[SettingsFile | SkillFile] = [marketplace, manifest, servers, hooks, SkillFile(root / "skills")]
    for file in files:
        if file.changed:
            file.write()
    return str(marketplace.document.value["name"]), [file.path for file in files]


def _marketplace(path: Path) -> SettingsFile:
    file = _opened(path)
    defaults = {"name": NAME, "owner": {"name": NAME}, "description": "This team's plugins.", "plugins": []}
    for name, value in defaults.items():
        if name not in file.document.value:
            file.document.put([name], value)
    plugins = file.document.value["plugins"]
    if not isinstance(plugins, list):
        raise Invalid(f"{path} was left untouched: plugins is not a list. Correct it and try again.")
    if not any(isinstance(plugin, dict) and plugin.get("name") == NAME for plugin in plugins):
        entry = {"name": NAME, "source": f"./plugins/{NAME}", "description": _DESCRIPTION}
        file.document.put(["plugins", len(plugins)], entry)
    return file


def _with(path: Path, fields: Mapping[str, object]) -> SettingsFile:
    file = _opened(path)
    for name, value in fields.items():
        file.document.put([name], value)
    return file


def _opened(path: Path) -> SettingsFile:
    try:
        return SettingsFile(path)
    except Invalid as error:
        raise Invalid(f"{path} was left untouched: {error.message}. Correct it and try again.") from None
