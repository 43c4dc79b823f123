import json

import pytest

from memhold.client.sync import quotes
from tests.support.repositories import NAMESPACE, Recording, Repository

LIMITS = "UPLOAD_TIMEOUT = 30\nPOOL_SIZE = 30\n\n\ndef retry_upload(job):\n    return job.again(hush_hush)\n"


@pytest.fixture
def repo(tmp_path, ada):
    repository = Repository(
        tmp_path / "billing", {"README.md": "# Billing", "app/limits.py": LIMITS, "app/tax.py": "R"}
    )
    repository.sync(ada)
    return repository


def mark(agent, note):
    return agent.ok("memory_get", id=note).get("stale")


@pytest.mark.parametrize(
    ("note", "before", "after", "left"),
    [
        ("Call retry_upload() on failure.", "def retry_upload():", "def retry_uploads():", "`retry_upload`"),
        ("TIMEOUT_S is 30.", "TIMEOUT_S = 30\nN = 30", "TIMEOUT_S = 300\nN = 30", "the value 30 of `TIMEOUT_S`"),
        ("The timeout is 30s.", "timeout: 30\npool: 30", "timeout: 45\npool: 30", "the value 30"),
        ("We try 5 times.", "ATTEMPTS = 5", "ATTEMPTS = 8", "the value 5"),
        ("Up to 10,000 rows.", "ROWS = 10_000", "ROWS = 20_000", "the value 10,000"),
        ("use_tls is true.", "use_tls = True\nx = True", "use_tls = False\nx = True", "the value true of `use_tls`"),
        ('The queue is "mail".', "QUEUE = 'mail'", "QUEUE = 'post'", "`mail`"),
        ("`max_age = 600` is plenty.", "max_age = 600", "max_age: int = (\n    600\n)", None),
        ("TIMEOUT_S is 30.", "TIMEOUT_S = 30", "# Seconds.\nTIMEOUT_S = 30.0\nOTHER = 1", None),
        ("It's about the pool, and Ada's job.", "pool = 1", "nothing", None),
        ("We never used fetch_all here.", "a = 1", "a = 2", None),
    ],
)
def test_what_counts_as_having_left(note, before, after, left):
    found = quotes.quotes_in(note, [])
    gone = quotes.departed(quotes.held_in(before, found), quotes.held_in(after, found))
    assert (gone[0].describe() if gone else None) == left


def test_only_the_note_whose_value_left_is_marked_and_the_mark_shows_everywhere(ada, cli, repo):
    timeout = ada.save("Uploads give up after 30 seconds: UPLOAD_TIMEOUT in app/limits.py.", namespace=NAMESPACE)
    pool = ada.save("POOL_SIZE is 30.", files=["app/limits.py"], namespace=NAMESPACE)
    future = ada.save("Refunds will go in app/refunds.py, as refund_all.", namespace=NAMESPACE)
    commit = repo.commit({"app/limits.py": LIMITS.replace("TIMEOUT = 30", "TIMEOUT = 60")})
    repo.commit({"app/limits.py": "import os\n" + LIMITS.replace("TIMEOUT = 30", "TIMEOUT = 60")})
    post = Recording(ada)
    summary = repo.sync(ada, post=post)
    reason = f"the value 30 of `UPLOAD_TIMEOUT` left app/limits.py in commit {commit[:12]}"
    assert (summary.marked, summary.stale) == ({timeout: reason}, 1)
    assert "hush_hush" not in json.dumps(post.calls) and "= 60" not in json.dumps(post.calls)
    assert sorted(ada.timeline(files=["app/limits.py"])) == [timeout, pool] and future in ada.timeline()
    assert reason in ada.call("memory_search", query="uploads give up").text
    assert reason in ada.ok("memory_context", namespace=NAMESPACE)["text"]
    assert reason in cli.text(ada, "report")
    assert [(one["files"], one["stale"]) for one in ada.api("GET", "/sync")["mirrors"]] == [(1, 1)]
    assert repo.sync(ada).batch is None

    ada.api("POST", "/undo", {"batch": summary.batch, "apply": True})
    assert mark(ada, timeout) is None
    assert repo.sync(ada).marked == {timeout: reason}
    repo.commit({"app/limits.py": LIMITS})
    assert repo.sync(ada).cleared == 1 and mark(ada, timeout) is None


def test_confirming_correcting_or_superseding_clears_the_mark_until_something_new_leaves(ada, repo):
    texts = [f"Note {n}: retry_upload stops at UPLOAD_TIMEOUT." for n in "abcde"]
    notes = [ada.save(text, files=["app/limits.py"], namespace=NAMESPACE) for text in texts]
    renamed = LIMITS.replace("retry_upload", "resend_upload")
    repo.commit({"app/limits.py": renamed})
    assert sorted(repo.sync(ada).marked) == notes
    ada.ok("memory_feedback", id=notes[0], verdict="helpful")
    ada.api("POST", "/stale/confirm", {"id": notes[1]})
    assert ada.save(texts[2], namespace=NAMESPACE) == notes[2]
    ada.ok("memory_update", id=notes[3], content="It is resend_upload now.")
    ada.save("There are no retries.", supersedes=[notes[4]])
    assert [mark(ada, note) for note in notes] == [None] * 5
    assert repo.sync(ada).stale == 0
    repo.commit({"app/limits.py": renamed.replace("UPLOAD_TIMEOUT", "DEADLINE")})
    assert sorted(repo.sync(ada).marked) == notes[:3]
    assert "retry_upload" not in mark(ada, notes[0])


def test_a_rename_is_followed_and_a_deletion_is_marked_also_in_a_shallow_clone(ada, repo, tmp_path):
    named = ada.save("retry_upload in limits.py is idempotent.", namespace=NAMESPACE)
    cited = ada.save("Rates round half up.", files=["app/tax.py"], namespace=NAMESPACE)
    folder = ada.save("No imports from tests here.", files=["app"], namespace=NAMESPACE)
    repo.sync(ada)
    repo.move("app", "src/app")
    repo.commit()
    repo.move("src/app/limits.py", "src/app/bounds.py")
    repo.commit({"src/app/bounds.py": LIMITS + "X = 1\n"})
    assert repo.sync(ada).stale == 0
    files = [ada.ok("memory_get", id=note)["files"] for note in (named, cited, folder)]
    assert files == [["src/app/bounds.py"], ["src/app/tax.py"], ["src/app"]]

    repo.move("src/app/bounds.py", "src/app/caps.py")
    commit = repo.commit({"src/app/tax.py": None})
    shallow = repo.clone(tmp_path / "ci", "--depth=1")
    assert shallow.sync(ada).marked == {cited: f"src/app/tax.py was deleted in commit {commit[:12]}"}
    assert ada.ok("memory_get", id=named)["files"] == ["src/app/caps.py"]
    ada.ok("memory_feedback", id=cited, verdict="helpful")
    assert repo.sync(ada).stale == repo.sync(ada).stale == 0


def test_a_note_that_tells_of_the_change_or_of_another_project_is_not_marked(ada, ben, repo):
    ada.save("retry_upload is now resend_upload.", files=["app/limits.py"], namespace=NAMESPACE)
    ada.save("retry_upload is slow.", files=["app/limits.py"], namespace="projects/shop")
    ada.save("retry_upload is odd.", files=["app/limits.py"], tags=["project:shop"])
    private = ada.save("retry_upload is mine.", files=["app/limits.py"])
    tagged = ada.save("retry_upload in app/limits.py", tags=["project:billing"])
    repo.commit({"app/limits.py": LIMITS.replace("retry_upload", "resend_upload")})
    assert repo.sync(ben).stale == 0
    assert sorted(repo.sync(ada).marked) == [private, tagged]


def test_a_note_is_checked_against_what_its_author_saw_even_before_any_sync(ada, tmp_path):
    repo = Repository(tmp_path / "shop", {"app/limits.py": LIMITS, "old.py": "x"})
    early = {"namespace": "projects/shop", "occurred_at": "2024-01-02T12:00Z"}
    before = ada.save("retry_upload is in app/limits.py.", **early)
    private = ada.save("Leave it alone.", files=["old.py"], occurred_at=early["occurred_at"])
    repo.commit({"app/limits.py": "POOL_SIZE = 30", "old.py": None})
    ada.save("We took retry_upload out of app/limits.py, and deleted old.py.", namespace="projects/shop")
    ada.save("Another repository's.", files=["old.py"])
    assert sorted(repo.sync(ada, "projects/shop").marked) == [before, private]


def test_a_mark_goes_through_an_export(server, ada, cli, repo, tmp_path):
    note = ada.save("Rates are in app/tax.py.", namespace=NAMESPACE)
    repo.commit({"app/tax.py": None})
    repo.sync(ada)
    cli.json(ada, "export", tmp_path / "all.jsonl")
    eve = server.team().agent("eve-code", "eve")
    cli.json(eve, "import", tmp_path / "all.jsonl")
    assert repo.sync(eve).stale == repo.sync(eve).stale == 1
    assert [one["stale"] for one in eve.api("GET", "/stale")["notes"]] == [mark(ada, note)]
