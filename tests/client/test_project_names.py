"""Real git repositories, each seen from a laptop of its own."""

import subprocess
from itertools import count

import pytest

from memhold.client.hooks.capture import capture_save
from memhold.client.hooks.extraction import Capture
from memhold.client.hooks.saves import send_save
from memhold.client.identity import Identity
from tests.support.laptops import Chat, Laptop, acting_as
from tests.support.servers import free_port


def git(folder, *arguments):
    identity = ["-c", "user.name=Ada", "-c", "user.email=ada@example.com", "-c", "commit.gpgsign=false"]
    subprocess.run(["git", "-C", folder, *identity, *map(str, arguments)], check=True, capture_output=True)


@pytest.fixture
def repository(tmp_path):
    numbers = count()

    def make(origin, copy_of=None, commits=2, options=()):
        folder = tmp_path / f"checkout-{next(numbers)}"
        if copy_of:
            git(tmp_path, "clone", *options, copy_of.as_uri(), folder)
            git(folder, "remote", "remove", "origin")
        else:
            git(tmp_path, "init", folder)
            for _ in range(commits):
                git(folder, "commit", "--allow-empty", "-m", folder.name)
        git(folder, "remote", "add", "origin", origin if ":" in origin else f"https://git.example/{origin}.git")
        return folder

    return make


@pytest.fixture
def project(tmp_path):
    laptops = count()
    return lambda agent, folder: (
        Identity(agent.client.url, agent.token, tmp_path / f"laptop-{next(laptops)}").project(folder, 60).name
    )


@pytest.mark.parametrize("commits", [0, 1])
def test_two_repositories_of_one_name_are_two_projects_for_everyone(repository, project, ada, ben, commits):
    bank, club = (repository(f"{owner}/backend", commits=commits) for owner in ("north-bank", "garden-club"))
    elsewhere = repository("https://other.example/garden-club/backend", commits=commits)
    assert [project(ada, bank), project(ben, club), project(ada, club)] == ["backend", *["garden-club-backend"] * 2]
    assert project(ada, elsewhere) == project(ben, elsewhere) != "garden-club-backend"
    assert project(ben, bank) == "backend"


def test_clones_forks_and_renamed_remotes_are_one_project(repository, project, ada, ben):
    bank = repository("north-bank/backend")
    shallow_fork = repository("cy/backend", bank, options=["--depth=1"])
    git(shallow_fork, "remote", "add", "upstream", "https://ada:secret@git.example/North-Bank/backend")
    copies = [
        repository("ssh://git@git.example:2222/north-bank/backend.git", bank, options=["--depth=1"]),
        repository("git@git.example:ben/backend.git", bank),
        repository("north-bank/ledger", bank),
        shallow_fork,
    ]
    assert {project(ada, bank), *(project(ben, copy) for copy in copies)} == {"backend"}


@pytest.mark.parametrize("where", [{"namespace": "projects/billing"}, {"tags": ["project:billing"]}])
def test_a_project_in_use_keeps_its_name_though_it_began_as_a_copy(repository, project, ada, where):
    ada.save("Invoices are numbered by year", **where)
    skeleton = repository("acme/skeleton")
    billing, fork = repository("acme/billing", skeleton), repository("ada/billing", skeleton)
    assert [project(ada, folder) for folder in (skeleton, billing, fork)] == ["skeleton", "billing", "billing"]


def test_a_project_that_the_caller_may_not_read_has_no_effect_and_cannot_be_taken(repository, project, team, ada, ben):
    team.grant("user:ben", "projects/merger", "none")
    assert project(ben, repository("ben/merger")) == "merger"
    merger = repository("acme/merger")
    assert project(ada, merger) == "merger"
    assert project(ben, repository("other/merger")) == "merger"
    assert project(ben, repository("ben/copy", merger)) == "copy"


def test_a_capture_made_offline_reaches_its_own_project(tmp_path, repository, project, ada):
    project(ada, repository("north-bank/backend"))
    club = repository("garden-club/backend")
    (club / ".memhold.toml").write_text("share = true")
    offline = Identity(f"http://127.0.0.1:{free_port()}", ada.token, tmp_path).project(club, 60)
    send_save(ada.client, capture_save(Capture("decision", "Plots are let yearly"), "s", offline, "2026-01-01"))
    (memory,) = ada.ok("memory_timeline")["results"]
    assert memory["namespace"] == "projects/garden-club-backend"
    assert "project:garden-club-backend" in memory["tags"]


def test_their_primers_are_apart_in_hooks_and_commands(tmp_path, repository, ada):
    laptop = Laptop(tmp_path / "home", **acting_as(ada))
    bank, club = (repository(f"{owner}/backend", commits=0) for owner in ("north-bank", "garden-club"))
    Chat(laptop, "n1", bank).hook("Stop", prompt="We decided to store ledgers in Oracle for this service.")
    assert Chat(laptop, "g1", club).start() == ""
    assert b"Oracle" not in laptop.memhold("context", cwd=club).stdout
    assert b"Oracle" in laptop.memhold("context", cwd=bank).stdout
