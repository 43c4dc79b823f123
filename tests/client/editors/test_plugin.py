import json
import re
import sys
from pathlib import Path

import pytest
import yaml

from memhold.client.editors import plugin
from memhold.errors import Invalid
from memhold.server.tools.catalog import all_tools
from tests.support.laptops import Laptop, acting_as

URL = "https://memory.example.com"


def read(folder, name):
    return json.loads((folder / name).read_text())


def test_the_plugin_has_no_secret_and_its_hooks_act_as_whoever_is_signed_in(tmp_path, cli, team, ada, ben):
    folder, laptop = tmp_path / "repository", Laptop(tmp_path / "home", PATH=Path(sys.executable).parent)
    built = cli.json(ada, "plugin", "build", str(folder))
    assert not any(ada.token in Path(file).read_text() for file in built["files"])
    (listed,) = read(folder, ".claude-plugin/marketplace.json")["plugins"]
    root = folder / listed["source"]
    assert read(root, ".mcp.json") == {"mcpServers": {"memhold": {"type": "http", "url": f"{ada.client.url}/mcp"}}}

    def start(**variables):
        command = read(root, "hooks/hooks.json")["hooks"]["SessionStart"][0]["hooks"][0]["command"]
        return laptop.run(["/bin/sh", "-c", command], b'{"session_id": "s"}', **variables).stdout.decode()

    ben.save("Staging needs the VPN", content_type="decision")
    assert f"memhold login {ada.client.url}" in json.loads(start())["systemMessage"]
    assert "VPN" in start(MEMHOLD_TOKEN=ben.token)
    laptop.memhold("setup", "claude-code", **acting_as(team.agent("ben-cli", "ben", manage=True)))
    assert start(MEMHOLD_TOKEN=ben.token) == ""


def test_building_again_keeps_other_plugins_and_changes_the_version_with_the_server(tmp_path):
    theirs = {"name": "acme", "owner": {"name": "Acme"}, "plugins": [{"name": "lint", "source": "./lint"}]}
    (tmp_path / ".claude-plugin").mkdir()
    (tmp_path / ".claude-plugin/marketplace.json").write_text(json.dumps(theirs))
    versions = []
    for url in (URL, URL, "https://other.example.com"):
        name, files = plugin.build(tmp_path, url)
        versions.append(read(tmp_path, "plugins/memhold/.claude-plugin/plugin.json")["version"])
    assert (name, versions[0] == versions[1] != versions[2]) == ("acme", True)
    assert [each["name"] for each in read(tmp_path, ".claude-plugin/marketplace.json")["plugins"]] == [
        "lint",
        "memhold",
    ]
    assert not any(URL in file.read_text() for file in files)


def test_a_bad_address_or_marketplace_writes_nothing(tmp_path):
    with pytest.raises(Invalid, match="shell"):
        plugin.build(tmp_path, f"{URL}/$(date)")
    (tmp_path / ".claude-plugin").mkdir()
    (tmp_path / ".claude-plugin/marketplace.json").write_text('{"plugins": {}}')
    with pytest.raises(Invalid, match="left untouched"):
        plugin.build(tmp_path, URL)
    assert not (tmp_path / "plugins").exists()


def test_the_skill_follows_its_specification_and_names_only_real_tools(tmp_path):
    skill = plugin.build(tmp_path, URL)[1][-1]
    _, front_matter, body = skill.read_text().split("---\n", 2)
    fields = yaml.safe_load(front_matter)
    assert (fields["name"], len(fields["description"]) <= 1024) == (skill.parent.name, True)
    assert set(re.findall(r"memory_[a-z]+", body)) <= set(all_tools())
