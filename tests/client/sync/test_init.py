import tomllib

import pytest

from tests.support.laptops import Chat, Laptop, acting_as
from tests.support.repositories import NAMESPACE, Repository, mirrored

WHY = "Round half up\n\nAuditors expect it, because the law says so.\n\nSigned-off-by: A Person <a@example.com>"


@pytest.fixture
def repo(tmp_path, monkeypatch):
    repository = Repository(tmp_path / "billing", {"README.md": "# Billing\n\nSends invoices."})
    repository.commit({"tax.py": "ROUND = 'up'"}, WHY)
    repository.commit({"tax.py": "ROUND = 'up'\n"}, "Tidy\n\nAdds a line break.")
    monkeypatch.chdir(repository.root)
    return repository


def test_init_names_shares_syncs_and_shows_the_primer(ada, cli, repo):
    said = cli.text(ada, "init")
    assert tomllib.loads((repo.root / ".memhold.toml").read_text()) == {"project": "billing", "share": True}
    assert 'path="README.md"' in said and "memhold init --commits" in said
    assert ada.timeline(tags=["commit"]) == []

    assert [cli.json(ada, "init", "--commits")["commits"] for _ in range(2)] == [1, 0]
    (note,) = ada.ok("memory_timeline", files=["tax.py"])["results"]
    assert (note["title"], note["occurred_at"][:10], note["namespace"]) == ("Round half up", "2024-01-03", NAMESPACE)
    assert "example.com" not in note["snippet"]


def test_init_keeps_a_project_file_and_leaves_the_mirror_alone_on_a_branch(ada, cli, repo):
    settings = '# Ours.\r\nshare = false\r\n\r\n[sync]\r\nexclude = ["x"]\r\n'
    repo.write({".memhold.toml": settings})
    assert cli.json(ada, "init", "--project", "Money Side", "--no-commits")["namespace"] == "projects/money-side"
    written = (repo.root / ".memhold.toml").read_text()
    assert written.startswith("# Ours.")
    assert tomllib.loads(written) == tomllib.loads(settings) | {"project": "money-side"}
    repo.git("checkout", "-q", "-b", "feature")
    repo.commit({"draft.md": "Words of Draft."})
    assert "stays as it is" in cli.text(ada, "init", "--share")
    assert mirrored(ada, "projects/money-side").keys() == {"README.md"}
    assert tomllib.loads((repo.root / ".memhold.toml").read_text())["share"] is True


def test_init_takes_no_name_that_another_repository_mirrors(ada, cli, repo, tmp_path):
    Repository(tmp_path / "shop", {"a.md": "Words."}, "git@github.com:acme/shop.git").sync(ada, "projects/shop")
    assert "--project" in cli.fails(ada, "init", "--project", "shop")
    assert not (repo.root / ".memhold.toml").exists()


def test_init_writes_nothing_without_the_right_to_sync(team, cli, repo):
    assert "may not sync" in cli.fails(team.agent("reader", "ada", read_only=True), "init")
    assert not (repo.root / ".memhold.toml").exists()


def test_an_agent_that_changes_a_file_gets_its_notes_once(ada, repo, tmp_path):
    ada.save("Rounding is audited: see tax.py.", namespace=NAMESPACE)
    ada.save("The shop has its own rules.", namespace="projects/shop", files=["tax.py"])
    repo.sync(ada)
    laptop = Laptop(tmp_path / "home", **acting_as(ada))
    chat, edit = Chat(laptop, "one", repo.root), {"tool_input": {"file_path": str(repo.root / "tax.py")}}
    given = chat.hook("PreToolUse", **edit)
    assert "Rounding is audited" in given and "shop" not in given
    assert chat.hook("PreToolUse", **edit) == ""
    patch = {"command": "*** Begin Patch\n*** Update File: tax.py\n@@\n*** Add File: ../outside.py\n*** End Patch"}
    assert "Rounding is audited" in Chat(laptop, "two", repo.root).hook("PreToolUse", tool_input=patch)
