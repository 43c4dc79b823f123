import json
import stat
from pathlib import Path

import pytest

from memhold.client.doctor.topics import editors as editor_checks
from memhold.client.editors import entries
from memhold.client.editors.catalog import NAMES, Machine, editors
from memhold.client.identity import identity_file, read_identity
from tests.support.servers import Agent

THEIR_HOOK = {"matcher": "", "hooks": [{"type": "command", "command": "say done"}]}
EXISTING = {
    ".claude.json": '{\n  "numStartups": 3,\n  "projects": {"/Users/zoë": {}}\n}'.encode(),
    ".claude/settings.json": json.dumps({"hooks": {"Stop": [THEIR_HOOK]}}, indent=4).encode(),
    ".cursor/mcp.json": b'\xef\xbb\xbf{\r\n  "mcpServers": {}\r\n}\r\n',
    ".cursor/hooks.json": b'{"version": 1, "hooks": {"sessionStart": [{"command": "./audit.sh"}]}}',
    ".codeium/windsurf/mcp_config.json": '{"mcpServers": {"x": {"command": "x"}}}'.encode("utf-16"),
    ".codex/config.toml": b'# mine\nmodel = "m"\n\n[mcp_servers.x] # theirs\ncommand = "x"\n',
    ".gemini/settings.json": b'{\n  // dark\n  "ui": {"theme": "Dracula"}\n}\n',
    ".config/zed/settings.json": b'// Zed settings\n{\n  "vim_mode": true, // yes\n}\n',
    ".config/Code/User/mcp.json": b'{\n\t"servers": {\n\t\t/* none */\n\t},\n\t"inputs": []\n}',
    ".config/Claude/claude_desktop_config.json": b'{"globalShortcut": ""}',
    ".cline/data/settings/cline_mcp_settings.json": b'{\n  "mcpServers": {}\n}',
    ".config/Code/User/globalStorage/rooveterinaryinc.roo-cline/settings/mcp_settings.json": b'{"mcpServers": {}}',
    ".continue/config.yaml": b"name: mine\n",
    ".junie/mcp/mcp.json": b'{"mcpServers": {"x": {"command": "x"}}}',
    ".config/opencode/opencode.jsonc": b'{\n  // mine\n  "theme": "nord",\n}\n',
}


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", "")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / ".config"))
    for variable in (
        "CLAUDE_CONFIG_DIR",
        "CODEX_HOME",
        "GEMINI_CLI_HOME",
        "CLINE_DIR",
        "CLINE_DATA_DIR",
        "CONTINUE_GLOBAL_DIR",
    ):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setattr(Machine, "app_settings", tmp_path / ".config")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def login(team):
    return team.agent("ada-cli", "ada", manage=True)


def put(home, files):
    for name, data in files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_bytes(data)


def snapshot(home):
    return {str(path.relative_to(home)): path.read_bytes() for path in home.rglob("*") if path.is_file()}


def active_agents(login):
    return sorted(key["agent"] for key in login.api("GET", "/keys")["keys"] if key["agent"] != login.name)


def checks():
    return {check.name: check for check in editor_checks.checks(context=None)}


def test_every_client_is_set_up_once_and_removal_restores_its_files(home, cli, login):
    put(home, EXISTING)
    assert {client["status"] for client in cli.json(login, "setup", "--all")["clients"]} == {"configured"}
    assert active_agents(login) == sorted(f"ada-{name}" for name in NAMES)
    assert {name: check.status for name, check in checks().items()} == dict.fromkeys(NAMES, "pass")
    after = snapshot(home)
    for name in NAMES:
        token = read_identity(identity_file(name)).token
        assert [home / path for path, data in after.items() if token.encode() in data] == [identity_file(name)]
        assert stat.S_IMODE(identity_file(name).stat().st_mode) == 0o600
        assert not Agent(login.client.url, token).ok("memory_status")["manages"]
    assert (identity_file("zed").parent / ".gitignore").read_text() == "*\n"

    assert {client["status"] for client in cli.json(login, "setup", "--all")["clients"]} == {"unchanged"}
    assert snapshot(home) == after

    cli.json(login, "setup", "--all", "--remove")
    assert {name: snapshot(home)[name] for name in EXISTING} == EXISTING
    assert (active_agents(login), checks()) == ([], {})
    assert list(home.rglob("SKILL.md")) == []


def test_all_means_those_installed(home, cli, login):
    assert "None of the clients" in cli.fails(login, "setup", "--all")
    (home / ".cursor").mkdir()
    assert [client["client"] for client in cli.json(login, "setup", "--all")["clients"]] == ["cursor"]
    assert "claude-code" in cli.fails(login, "setup", "emacs")


def test_a_dry_run_shows_the_lines_and_changes_nothing(home, cli, login):
    put(home, EXISTING)
    assert "hook session-start" in cli.text(login, "setup", "claude-code", "--dry-run")
    assert (snapshot(home), active_agents(login)) == (EXISTING, [])


@pytest.mark.parametrize(
    "broken", [b'{"hooks": {', b'{"hooks": []}', b'{"hooks": {"Stop": {}}}', b"[]", b'{"\xe9": 1}']
)
def test_an_unusable_file_leaves_its_client_untouched_and_the_others_go_on(home, cli, login, broken):
    put(home, {".claude/settings.json": broken})
    assert "settings.json was left untouched" in cli.fails(login, "setup", "claude-code", "zed")
    assert (home / ".claude/settings.json").read_bytes() == broken
    assert not (home / ".claude.json").exists()
    assert active_agents(login) == ["ada-zed"]


def test_a_linked_file_stays_linked_and_keeps_its_mode(home, cli, login):
    put(home, {"dotfiles/mcp.json": b"{}"})
    (home / "dotfiles/mcp.json").chmod(0o640)
    (home / ".cursor").mkdir()
    (home / ".cursor/mcp.json").symlink_to(home / "dotfiles/mcp.json")
    cli.text(login, "setup", "cursor")
    assert "memhold" in (home / "dotfiles/mcp.json").read_text()
    assert stat.S_IMODE((home / "dotfiles/mcp.json").stat().st_mode) == 0o640


def test_an_entry_written_by_hand_loses_its_key_and_keeps_its_options(home, cli, login):
    entry = {"type": "http", "url": "http://old", "headers": {"Authorization": "Bearer old"}, "disabled": True}
    put(home, {".cursor/mcp.json": json.dumps({"mcpServers": {"memhold": entry}}).encode()})
    cli.text(login, "setup", "cursor")
    merged = json.loads((home / ".cursor/mcp.json").read_text())["mcpServers"]["memhold"]
    assert (sorted(merged), merged["type"]) == (["args", "command", "disabled", "type"], "stdio")


def test_doctor_finds_each_fault_and_setting_up_again_repairs_it(home, cli, login):
    cli.text(login, "setup", "claude-code")
    faults = {
        "revoked": lambda: login.api("DELETE", f"/keys/{read_identity(identity_file('claude-code')).key_id}"),
        "is missing": identity_file("claude-code").unlink,
        "does not start memhold": (home / ".claude.json").unlink,
        "damaged": lambda: identity_file("claude-code").write_text("{"),
    }
    for detail, cause in faults.items():
        cause()
        check = checks()["claude-code"]
        assert (check.status, check.fix) == ("fail", "Run `memhold setup claude-code`.")
        assert detail in check.detail
        cli.text(login, "setup", "claude-code")
        assert checks()["claude-code"].status == "pass"


def test_no_hooks_takes_them_out(home, cli, login):
    put(home, EXISTING)
    cli.text(login, "setup", "claude-code")
    cli.text(login, "setup", "claude-code", "--no-hooks")
    assert (home / ".claude/settings.json").read_bytes() == EXISTING[".claude/settings.json"]


def test_a_key_that_cannot_make_keys_is_used_only_when_asked_and_never_revoked(home, cli, ada):
    assert "--use-token" in cli.fails(ada, "setup", "zed")
    assert snapshot(home) == {}
    assert cli.json(ada, "setup", "zed", "--use-token")["clients"][0]["agent"] == ada.name
    cli.text(ada, "setup", "zed", "--remove")
    assert ada.ok("memory_status")["agent"] == ada.name


@pytest.mark.parametrize(
    ("platform", "desktop", "code", "zed"),
    [
        ("linux", ".config/Claude", ".config/Code", ".config/zed"),
        ("darwin", "Library/Application Support/Claude", "Library/Application Support/Code", ".config/zed"),
        ("win32", "AppData/Roaming/Claude", "AppData/Roaming/Code", "AppData/Roaming/Zed"),
    ],
)
def test_each_system_has_its_own_folders(tmp_path, platform, desktop, code, zed):
    known = editors(Machine(tmp_path, platform, {}))
    assert [known[name].folder for name in ("claude-desktop", "vscode", "zed")] == [
        tmp_path / folder for folder in (desktop, code, zed)
    ]


def test_windows_hook_commands_survive_their_shell_and_are_found_again(tmp_path):
    machine = Machine(tmp_path, "win32", {})
    program, identity = [r"C:\Users\Zoë O'Neil\memhold.exe"], Path("key.json")
    claude = entries.with_entries(editors(machine)["claude-code"], program, identity)[1].document
    (gemini,) = (file.document for file in entries.with_entries(editors(machine)["gemini-cli"], program, identity))
    # Claude Code uses Git Bash, or PowerShell where that is absent, so its hooks go through neither.
    hook = claude.value["hooks"]["Stop"][0]["hooks"][0]
    assert (hook["command"], hook["args"]) == (program[0], ["hook", "stop", "--identity", "key.json"])
    assert gemini.value["hooks"]["AfterAgent"][0]["hooks"][0] == {
        "type": "command",
        "command": "& 'C:/Users/Zoë O''Neil/memhold.exe' hook stop --identity key.json",
        "timeout": 9000,
    }
    assert any(entries.our_hooks(claude, "Stop"))
    assert any(entries.our_hooks(gemini, "AfterAgent"))


def test_the_doctor_command_includes_the_editors(home, cli, login):
    cli.text(login, "setup", "zed")
    (check,) = (check for check in cli.json(login, "doctor")["checks"] if check["name"] == "zed")
    assert (check["status"], "ada-zed" in check["detail"]) == ("pass", True)


def test_the_skill_is_installed_and_updated_unless_somebody_has_made_it_their_own(home, cli, login):
    skill = home / ".claude/skills/memhold/SKILL.md"
    cli.text(login, "setup", "claude-code")
    text = skill.read_text()
    skill.write_text(text + "From an older version.")
    cli.text(login, "setup", "claude-code")
    assert skill.read_text() == text
    skill.write_text(own := text.replace("installed-by: memhold", "author: ada"))
    cli.text(login, "setup", "claude-code")
    cli.text(login, "setup", "claude-code", "--remove")
    assert skill.read_text() == own


@pytest.mark.parametrize("before", [{}, {"mcp": {"servers": {}}}])
def test_opencode_gets_its_own_shape_in_either_version(home, cli, login, before):
    put(home, {".config/opencode/opencode.json": json.dumps(before).encode()})
    cli.text(login, "setup", "opencode")
    servers = json.loads((home / ".config/opencode/opencode.json").read_text())["mcp"]
    command = [*entries.launcher(), "mcp", "--identity", str(identity_file("opencode"))]
    assert (servers["servers"] if before else servers) == {"memhold": {"type": "local", "command": command}}


def test_an_older_cline_is_set_up_in_vs_codes_storage(home):
    older = home / ".config/Code/User/globalStorage/saoudrizwan.claude-dev"
    older.mkdir(parents=True)
    assert editors(Machine.here())["cline"].file == older / "settings/cline_mcp_settings.json"


def test_hooks_from_an_earlier_release_are_no_fault(home, cli, login):
    cli.text(login, "setup", "cursor")
    settings = json.loads((file := home / ".cursor/hooks.json").read_text())
    del settings["hooks"]["stop"]
    file.write_text(json.dumps(settings))
    assert (checks()["cursor"].status, "newer stop" in checks()["cursor"].detail) == ("pass", True)
