import json

import pytest

from memhold.client.sync import links, watching
from memhold.client.sync.folder import Folder
from memhold.client.sync.selection import Selection
from memhold.errors import Conflict, Invalid
from tests.support.repositories import NAMESPACE, Recording, Repository, changes, mirrored

DEPLOY = "# Deploying\n\nReleases go out on Tuesdays.\n\n## Rollback\n\nRun the previous image.\nTell the channel.\n"
FILES = {"README.md": "# Billing\n\nSends invoices.\n", "docs/deploy.md": DEPLOY, "app.py": "SECRET_SAUCE = 1\n"}


@pytest.fixture
def repo(tmp_path):
    return Repository(tmp_path / "billing", FILES)


def record(number, title, status, decision):
    sections = f"## Status\n\n{status}\n\n## Context\n\nWe had to choose.\n\n## Decision\n\n{decision}\n"
    return f"# {number}. {title}\n\nDate: 2020-0{number}-01\n\n{sections}"


def test_a_file_keeps_its_memory_through_an_edit_a_move_a_deletion_and_a_return(ada, cli, repo):
    first = cli.json(ada, "sync", repo.root)
    assert [first[name] for name in ("added", "updated", "moved", "removed", "unchanged", "stale")] == [2, *[0] * 5]
    page = mirrored(ada)["docs/deploy.md"]
    assert page["url"] == "https://github.com/acme/billing/blob/main/docs/deploy.md"
    assert (page["title"], page["occurred_at"][:10]) == ("Deploying", "2024-01-02")
    hit = ada.ok("memory_search", query="previous image")["results"][0]
    assert (hit["path"], hit["section"], hit["url"]) == ("docs/deploy.md", "Rollback", page["url"])
    note = ada.save("Ask Priya before a rollback.", namespace=NAMESPACE)
    ada.ok("memory_link", source_id=note, target_id=page["id"])
    ada.ok("memory_feedback", id=page["id"], verdict="helpful")

    repo.commit({"docs/deploy.md": DEPLOY.replace("Tuesdays", "Fridays")})
    assert changes(repo.sync(ada)) == {"docs/deploy.md": "updated"}
    repo.commit({"docs/deploy.md": None, "ops/release.md": DEPLOY.replace("Tuesdays", "Mondays")})
    assert changes(repo.sync(ada)) == {"ops/release.md": "moved"}
    moved = ada.ok("memory_get", id=page["id"])
    assert (moved["path"], moved["revision"], "Mondays" in moved["content"]) == ("ops/release.md", 3, True)
    assert [one["id"] for one in ada.ok("memory_related", id=page["id"])["results"]] == [note]
    assert ada.ok("memory_feedback", id=page["id"], verdict="helpful")["fades_at"] is None

    repo.commit({"ops/release.md": None})
    assert changes(repo.sync(ada)) == {"ops/release.md": "removed"}
    assert page["id"] not in ada.search("Mondays")
    repo.commit({"ops/release.md": DEPLOY})
    assert changes(repo.sync(ada)) == {"ops/release.md": "added"}
    assert mirrored(ada)["ops/release.md"]["id"] == page["id"]


def test_a_second_run_and_a_dry_run_send_no_text_and_write_nothing(ada, ben, repo, tmp_path):
    repo.commit({"doc/adr/template.md": record(1, "Title", "STATUS", "What."), "empty.md": ""})
    assert len(repo.sync(ada).skipped) == 2
    ada.ok("memory_pin", id=mirrored(ada)["README.md"]["id"])
    post = Recording(ben)
    again = repo.clone(tmp_path / "bens").sync(ben, post=post)
    assert (changes(again), again.counts.unchanged, again.batch) == ({}, 2, None)
    repo.commit({"README.md": None, "new.md": "Words of New."})
    assert changes(repo.sync(ben, post=post, dry_run=True)) == {"new.md": "added", "README.md": "removed"}
    assert {path for path, _ in post.calls} == {"/sync/manifest", "/sync/notes"}


def test_a_synced_memory_says_which_file_to_change(ada, repo):
    repo.sync(ada)
    page = mirrored(ada)["docs/deploy.md"]["id"]
    assert "docs/deploy.md" in ada.refused("memory_update", id=page, content="Never.")
    assert "docs/deploy.md" in ada.refused("memory_update", id=page, namespace="shared")
    assert "docs/deploy.md" in ada.refused("memory_save", content="Never.", supersedes=[page])
    assert "next sync brings it back" in ada.ok("memory_forget", id=page)["warnings"][0]
    assert changes(repo.sync(ada)) == {"docs/deploy.md": "added"}
    ada.ok("memory_forget", id=page, erase=True)
    assert changes(repo.sync(ada)) == {"docs/deploy.md": "added"}


def test_an_interrupted_sync_resumes_as_one_batch_that_one_undo_takes_back(ada, repo):
    old = repo.git("rev-parse", "HEAD")
    repo.sync(ada)
    before = mirrored(ada)
    repo.commit({"README.md": None, "docs/deploy.md": DEPLOY + "More.\n", "new.md": "Words of New."})
    with pytest.raises(KeyboardInterrupt):
        repo.sync(ada, post=Recording(ada, fail_at=("/sync/remove", 1)))
    resumed = repo.sync(ada)
    assert changes(resumed) == {"README.md": "removed"}
    assert ada.api("POST", "/undo", {"batch": resumed.batch, "apply": True})["memories"] == 3
    assert mirrored(ada) == before
    repo.git("checkout", "-q", old)
    assert changes(repo.sync(ada)) == {}
    repo.git("checkout", "-q", "main")
    assert changes(repo.sync(ada)) == {"README.md": "removed", "docs/deploy.md": "updated", "new.md": "added"}


def test_of_two_syncs_at_once_the_earlier_stops(ada, ben, repo):
    recording = Recording(ada)

    def overtaken(path, body):
        if path == "/sync/parts":
            repo.sync(ben)
        return recording(path, body)

    with pytest.raises(Exception, match="Another sync"):
        repo.sync(ada, post=overtaken)
    assert {one["author"] for one in mirrored(ada).values()} == {"ben-code"}


def test_a_branch_an_older_commit_an_empty_checkout_and_another_repository_are_refused(ada, repo, tmp_path):
    behind, shallow = repo.clone(tmp_path / "behind"), repo.clone(tmp_path / "shallow", "--depth=1")
    repo.commit({"docs/deploy.md": DEPLOY + "More.\n"})
    repo.sync(ada)
    before = mirrored(ada)

    def refused(checkout, why):
        with pytest.raises(Conflict, match=why):
            checkout.sync(ada)

    refused(behind, "older")
    refused(shallow, "older")
    refused(Repository(tmp_path / "other", FILES | {"x": ""}, "git@github.com:else/billing.git"), "another repository")
    fork = repo.clone(tmp_path / "fork")
    fork.git("remote", "set-url", "origin", "git@github.com:ben/billing.git")
    refused(fork, "a fork")
    fork.git("remote", "add", "upstream", "https://github.com/ACME/billing")
    assert changes(fork.sync(ada)) == {}
    repo.git("checkout", "-q", "HEAD^")
    refused(repo, "older")
    repo.git("checkout", "-q", "-b", "feature", "main")
    repo.commit({"README.md": "Words of Draft."})
    refused(repo, "the branch feature")
    repo.git("checkout", "-q", "--detach")
    refused(repo, "not on it")
    repo.git("checkout", "-q", "main")
    repo.write({"README.md": None, "docs/deploy.md": None})
    refused(repo, "no document")
    assert mirrored(ada) == before

    repo.git("checkout", "-q", "-f", "feature")
    assert changes(repo.sync(ada, force=True)) == {"README.md": "updated"}
    repo.git("checkout", "-q", "main")
    assert changes(repo.sync(ada)) == {"README.md": "updated"}
    repo.write({"new.md": "Words of Amended."})
    repo.git("add", "-A")
    repo.git("commit", "-q", "--amend", "-m", "Amended")
    assert changes(repo.sync(ada)) == {"new.md": "added"}
    repo.commit({"newer.md": "Words of From CI."})
    assert changes(repo.clone(tmp_path / "ci", "--depth=1").sync(ada)) == {"newer.md": "added"}


def test_many_files_go_only_by_a_commit_and_a_partial_checkout_removes_none(ada, repo):
    pages = {f"wiki/{number}.md": f"Page {number}." for number in range(12)}
    repo.commit(pages)
    repo.sync(ada)
    repo.git("sparse-checkout", "set", "docs")
    assert not (repo.root / "wiki").exists() and changes(repo.sync(ada)) == {}
    repo.git("sparse-checkout", "disable")
    repo.write(dict.fromkeys(pages))
    assert changes(Repository(repo.root / "docs").sync(ada)) == {}
    with pytest.raises(Conflict, match="12 of the mirror's 14"):
        repo.sync(ada)
    repo.commit()
    assert repo.sync(ada).counts.removed == 12


def test_a_large_file_is_split_and_no_cut_lets_a_secret_through(ada, repo):
    filler, key_line = " " * 99 + "\n", "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj\n"
    key = f"-----BEGIN PRIVATE KEY-----\n{key_line * 20}-----END PRIVATE KEY-----\n"
    lines = f"{'.' * 98}x\n"
    repo.commit({"big.md": f"# Big\n{lines * 314}{key}{(lines + filler) * 1200}The end.\n"})
    summary = repo.sync(ada)
    assert summary.counts.added == 3 and "redacted" in summary.warnings[0]

    def parts():
        records = ada.client.stream("GET", "/export")
        return [one for one in records if one.get("path") == "big.md" and one["state"] == "live"]

    assert len(parts()) == 9 and parts()[-1]["content"].endswith("The end.")
    assert key_line.strip() not in json.dumps(parts())
    first = parts()[0]["id"]
    assert changes(repo.sync(ada)) == {}
    repo.commit({"big.md": "# Big\n\nNo longer."})
    assert changes(repo.sync(ada)) == {"big.md": "updated"}
    assert [one["id"] for one in parts()] == [first]


def test_a_file_that_fails_keeps_its_memory_and_stops_no_other(team, ada, cli, repo):
    repo.sync(ada)
    team.api("PATCH", "/policy", secrets="refuse")
    repo.commit({"README.md": "# Billing\n\nexport TOKEN=ghp_" + "a1B2c3D4e5F6" * 3, "new.md": "Words of New."})
    done = cli.run(ada, "sync", repo.root)
    assert done.exit_code == 1 and "README.md: Nothing was saved" in done.output
    assert mirrored(ada).keys() == {"README.md", "docs/deploy.md", "new.md"}


def test_a_record_leaves_search_when_another_supersedes_it_and_returns_when_that_goes(ada, repo):
    old, new = "doc/adr/0001-cookies.md", "doc/adr/0002-redis.md"
    repo.commit({old: record(1, "Sessions in cookies", "Accepted", "Sessions live in signed cookies.")})
    repo.sync(ada)
    status = "Accepted\n\nSupersedes [1. Sessions in cookies](0001-cookies.md)"
    repo.commit(
        {
            new: record(2, "Sessions in Redis", status, "Sessions live in Redis."),
            "doc/adr/0003-jwt.md": record(3, "Sessions in tokens", "Rejected", "Sessions live in tokens."),
            "doc/adr/0004-sql.md": record(4, "Sessions in SQL", "Proposed", "Sessions live in SQL."),
        }
    )
    assert changes(repo.sync(ada))[old] == "updated"
    found = {one["path"]: one for one in ada.ok("memory_search", query="sessions", content_type="decision")["results"]}
    assert {path: one["metadata"]["status"] for path, one in found.items()} == {
        new: "accepted",
        "doc/adr/0004-sql.md": "proposed",
    }
    assert found[new]["occurred_at"][:10] == "2020-02-01"
    primer = ada.ok("memory_context", namespace=NAMESPACE)["text"]
    assert "\nSessions live in Redis.\n" in primer and 'path="README.md"' in primer
    assert "cookies" not in primer and "We had to choose" not in primer
    assert changes(repo.sync(ada)) == {}
    repo.commit({new: None})
    assert changes(repo.sync(ada)) == {new: "removed", old: "updated"}
    assert mirrored(ada)[old]["metadata"]["status"] == "accepted"


def test_the_defaults_and_the_project_file_choose_the_files(repo):
    taken = ["AGENTS.md", ".cursor/rules/style.mdc", "a/guide.rst", "docs/history.md", "adr/0001-use-a-license.md"]
    left = ["LICENSE.md", "CHANGELOG.md", "docs/release-notes.md", "vendor/x/README.md", "lib/a.md", "drafts/a.md"]
    settings = '[sync]\ninclude = ["handbook/", "NEWS.md"]\nexclude = ["drafts/"]\n'
    extra = {".gitattributes": "lib/** linguist-vendored\n", ".memhold.toml": settings, "handbook/make.py": "x"}
    (repo.root / "CLAUDE.md").symlink_to("AGENTS.md")
    repo.commit(dict.fromkeys([*taken, *left, "handbook/a.html", "NEWS.md"], "x") | extra)
    repo.write({"untracked.md": "x"})
    assert Folder(repo.root).documents.keys() == {*taken, "README.md", "docs/deploy.md", "handbook/a.html", "NEWS.md"}
    for broken in ('[sync]\nexclud = ["drafts/"]', "[sync]\nexclude = 3", "[sync", '[sync]\nexclude = ["!a"]'):
        repo.write({".memhold.toml": broken})
        with pytest.raises(Invalid):
            _ = Folder(repo.root).documents


@pytest.mark.parametrize(
    ("pattern", "hit", "miss"),
    [
        ("*.pdf", "a/b/c.pdf", "a/pdf"),
        ("/*.txt", "a.txt", "b/a.txt"),
        ("a/**/x.txt", "a/x.txt", "b/a/x.txt"),
        ("docs/**", "docs/a/b.docx", "docs/conf.py"),
    ],
)
def test_patterns(pattern, hit, miss):
    assert [Selection(include=(pattern,)).takes(path) for path in (hit, miss)] == [True, False]


@pytest.mark.parametrize(
    ("remote", "url"),
    [
        ("https://bot:pw@github.com/Acme/api.git", "https://github.com/Acme/api/blob/main/a%20b.md"),
        ("ssh://git@gitlab.example.com:2222/a/b/c.git", "https://gitlab.example.com/a/b/c/-/blob/main/a%20b.md"),
        ("git@bitbucket.org:a/b.git", "https://bitbucket.org/a/b/src/main/a%20b.md"),
        ("git@ssh.dev.azure.com:v3/o/p/r", "https://dev.azure.com/o/p/_git/r?version=GBmain&path=/a%20b.md"),
        ("/srv/git/api.git", None),
        ("C:/git/api", None),
    ],
)
def test_links_to_a_host(remote, url):
    site = links.site(remote)
    assert links.to_file(site and links.template(site, "main"), "a b.md") == url


def test_a_folder_outside_git_is_watched_and_another_cannot_replace_it(ada, cli, tmp_path):
    notes, other = Repository(tmp_path / "notes"), Repository(tmp_path / "other")
    notes.write({"a.md": "# A\n\nOne.", "page.html": "<h1>Page</h1><p>Words.</p>", ".trash/b.md": "Words of B."})
    other.write({"c.md": "Words of C."})
    assert "--namespace" in cli.fails(ada, "sync", notes.root)
    steps = iter([lambda: notes.move("a.md", "sub/b.md"), str, lambda: notes.write({"sub/b.md": None}), str, str])
    done, complaints = [], []
    with pytest.raises(StopIteration):
        watching.watch(
            lambda: Folder(notes.root),
            lambda folder: done.append(changes(notes.sync(ada, "shared"))),
            complaints.append,
            pause=lambda seconds: next(steps)(),
        )
    assert done == [{"a.md": "added"}, {"sub/b.md": "moved"}]
    assert ["no document" in error.message for error in complaints] == [True]
    assert "another repository or folder" in cli.fails(ada, "sync", other.root, "-n", "shared")
    assert cli.json(ada, "sync", notes.root, "-n", "shared", "--include", "*.html")["added"] == 1
    assert mirrored(ada, "shared")["page.html"]["title"] == "Page"


def test_a_mirror_goes_through_an_export_and_syncs_on_unchanged(server, ada, cli, repo, tmp_path):
    repo.commit({"doc/adr/0001-jwt.md": record(1, "Tokens", "Rejected", "No.")})
    repo.sync(ada)
    cli.json(ada, "export", tmp_path / "all.jsonl")
    eve = server.team().agent("eve-code", "eve")
    cli.json(eve, "import", tmp_path / "all.jsonl")
    assert changes(repo.sync(eve)) == {}
    assert mirrored(eve).keys() == mirrored(ada).keys()
