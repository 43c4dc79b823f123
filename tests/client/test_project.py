import pytest

from memhold.client.checkout import current_branch
from memhold.client.project import TEAM_KINDS, find_project


def checkout(folder, url=None, project_file=None):
    (folder / ".git").mkdir(parents=True)
    (folder / ".git/HEAD").write_text("ref: refs/heads/fix/login\n")
    remotes = f'[remote "fork"]\n\turl = /x/fork\n[remote "origin"]\n\turl = {url}\n' if url else ""
    (folder / ".git/config").write_text(f"[core]\n\tbare = false\n{remotes}")
    if project_file is not None:
        (folder / ".memhold.toml").write_bytes(project_file)
    return folder


@pytest.mark.parametrize(
    "url",
    [
        "git@git.example:acme/Heron-API.git",
        "https://ana:hunter2@git.example/acme/heron-api",
        "ssh://git@git.example:2222/group/sub/heron-api.git/",
        "git.example:heron-api",
        "C:\\\\repos\\\\heron-api.git",
        "https://git.example/acme/_git/Heron%20API",
    ],
)
def test_the_remote_names_the_project(tmp_path, url):
    (checkout(tmp_path / "work", url) / "src").mkdir()
    project = find_project(tmp_path / "work/src")
    assert (project.namespace, project.shared, project.problem) == ("projects/heron-api", frozenset(), None)


def test_without_a_remote_the_folder_names_it_and_outside_git_there_is_none(tmp_path):
    assert find_project(checkout(tmp_path / "My App")).name == "my-app"
    assert find_project(tmp_path / "elsewhere") is None


def test_names_in_other_scripts_stay_apart(tmp_path):
    names = {find_project(checkout(tmp_path / name)).name for name in ("账单", "库存")}
    assert len(names) == 2
    assert all(name.isascii() for name in names)


def test_a_worktree_belongs_to_its_repository(tmp_path):
    admin = checkout(tmp_path / "main", "git@git.example:acme/heron.git") / ".git/worktrees/wt"
    admin.mkdir(parents=True)
    (admin / "commondir").write_text("../..\n")
    (admin / "HEAD").write_text("ref: refs/heads/other\n")
    (tmp_path / "wt").mkdir()
    (tmp_path / "wt/.git").write_text(f"gitdir: {admin}\n")
    assert find_project(tmp_path / "wt").name == "heron"
    assert current_branch(tmp_path / "wt") == "other"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_project_file_wins_over_the_remote(tmp_path, encoding):
    text = '# ours\r\nproject = "Billing"\r\nshare = true\r\n'
    project = find_project(checkout(tmp_path, "git@git.example:acme/heron.git", text.encode(encoding)))
    assert (project.name, project.shared) == ("billing", TEAM_KINDS)


def test_the_nearest_file_inside_the_checkout_decides(tmp_path):
    (tmp_path / ".memhold.toml").write_text("share = true")
    root = checkout(tmp_path / "mono")
    (root / "web").mkdir()
    (root / "web/.memhold.toml").write_text('project = "web"\nshare = ["handoff"]')
    assert find_project(root).shared == frozenset()
    assert find_project(root / "web")[:3] == ("web", root.resolve(), {"handoff"})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("share = yes", "TOML"),
        ('share = "false"', "share must be"),
        ('share = true\nurl = "https://elsewhere.example"', "'url' is not a setting"),
        ("share = true\nversion = 2", "Upgrade"),
        ("share = true\nproject = 7", "project must be"),
    ],
)
def test_a_bad_project_file_shares_nothing_and_says_why(tmp_path, text, cause):
    project = find_project(checkout(tmp_path, "git@git.example:acme/heron.git", text.encode()))
    assert (project.name, project.shared) == ("heron", frozenset())
    assert cause in project.problem
