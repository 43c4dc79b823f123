import pytest

from tests.client.importing.samples import JAN_5, NINE, linked, read, read_one, write

ID, OTHER = "0123456789abcdef" * 2, "f" * 32


def test_logseq(tmp_path):
    graph = {
        "journals/2026_01_05.md": "- Moved the build, see [[Ops/Builds]] #[[night shift]]\n  id:: 65a0\n  owner:: Ada",
        "journals/2026_01_06.md": "-\n",
        "pages/Ops___Builds.md": "tags:: [[ci]], schedule\nalias:: Nightly\nteam:: ops\n\n"
        "- # Times\n- [[Jan 5th, 2026]]",
        "logseq/bak/pages/Ops___Builds/old.md": "- Stale",
    }
    found = read(write(tmp_path, graph))
    day, page = found.items
    assert (day.title, day.occurred_at, day.tags) == ("2026-01-05", JAN_5, ["night shift"])
    assert day.content.endswith("#[[night shift]]\n  owner:: Ada")
    assert (page.title, page.tags) == ("Ops/Builds", ["ci", "schedule"])
    assert page.metadata == {"team": "ops", "aliases": ["Nightly"]}
    assert linked(found) == [("2026-01-05", "related", "Ops/Builds"), ("Ops/Builds", "related", "2026-01-05")]
    assert len(found.skipped) == 2


def test_notion(tmp_path):
    table = 'Task,Key,Created\nShip (v2): now,K1,\nNo page,K2,"January 5, 2026 9:00 AM"\n'
    export = {
        f"Home {OTHER}.md": f"# Home\n\nSee [it](Tasks/Ship%20(v2)%20now%20{ID}.md).",
        f"Tasks {OTHER}.csv": table,
        f"Tasks {OTHER}_all.csv": table,
        f"Tasks/Ship (v2) now {ID}.md": "# Ship (v2): now\n\nCreated: January 5, 2026 9:00 AM\n"
        "Tags: a, b\nKey: K1\n\nSoon.",
        f"Untitled {ID}.md": "# Untitled\n",
    }
    found = read(write(tmp_path, export))
    _, row, page = found.items
    assert (page.title, page.occurred_at, page.tags, page.key) == ("Ship (v2): now", NINE, ["a", "b"], "")
    assert page.metadata == {"Key": "K1", "notion_id": ID}
    assert (row.content, row.occurred_at, row.metadata) == ("No page", NINE, {"Key": "K2"})
    assert (linked(found), len(found.skipped)) == ([("Home", "related", "Ship (v2): now")], 3)


def test_doubled_front_matter(tmp_path):
    text = "---\ntitle: plan\ntags: a\n---\n\n"
    text += "---\ntitle: Cache plan\ntype: decision\ntags: [b]\ndate: 2026-01-05\n---\nText"
    (item,) = read_one(tmp_path, text, "plan.md").items
    assert (item.title, item.content_type, item.tags) == ("Cache plan", "decision", ["a", "b"])
    assert (item.content, item.occurred_at) == ("Text", JAN_5)


@pytest.mark.parametrize(
    "tags",
    [
        """'["ab", "cd"]'""",
        """\n- '["ab"'\n- '"cd"]'""",
        """\n- '[''ab'', ''cd'']'""",
        "\n- a\n- b\n- ','\n- ' '\n- c\n- d",
        "\n- '#ab'\n- '#cd'",
    ],
)
def test_mangled_lists(tmp_path, tags):
    assert read_one(tmp_path, f"---\ntags: {tags}\n---\nText", "a.md").items[0].tags == ["ab", "cd"]


@pytest.mark.parametrize(
    ("name", "text", "title"),
    [
        ("2020-02-02-x.md", "<!-- draft -->\n# **Plan** #\n\nDate: 2026-01-05\n\nText", "Plan"),
        ("x.md", "Plan\n====\n\n*Created:* 5 Jan 2026\n\nText", "Plan"),
        ("x.md", "# Standup 2026-01-05\n\nText", "Standup 2026-01-05"),
        ("x.md", "# January 5th, 2026\n\nText", "January 5th, 2026"),
        ("call 2026-01-05.md", "```\n# a comment\n```\n# Later", "call 2026-01-05"),
    ],
)
def test_a_notes_own_heading_and_date_come_first(tmp_path, name, text, title):
    (item,) = read_one(tmp_path, text, name).items
    assert (item.title, item.occurred_at) == (title, JAN_5)


def test_other_properties_are_metadata_and_a_key_is_honoured(tmp_path):
    matter = "key: office\nFloor Count: 3\nzip: 01234\nopen: true\nowner: {name: Ada}\nrooms: [a, b]\nupdated: today"
    (item,) = read_one(tmp_path, f"---\n{matter}\n---\nText", "a.md").items
    assert item.key == "office"
    assert item.metadata == {"Floor Count": 3, "zip": "01234", "open": True, "owner.name": "Ada"} | {
        "rooms": ["a", "b"],
        "updated": "today",
    }


def test_empty_notes_are_skipped(tmp_path):
    notes = {"a.md": "---\ntags: x\nid: 7\n---\n", "Plan.md": "# Plan\n", "c.md": "- \n-", "d.md": "# Ship on Tuesdays"}
    found = read(write(tmp_path, notes))
    assert (found.texts, len(found.skipped)) == (["# Ship on Tuesdays"], 3)


def test_links_as_markdown_writes_them(tmp_path):
    text = '[b](b.md#top "B"), [c][c], `[d](d.md)`, [web](https://example.com/d.md)\n\n[c]: <c c.md>'
    found = read(write(tmp_path, {"a.md": text, "b.md": "B", "c c.md": "C", "d.md": "D"}))
    assert linked(found) == [("a", "related", "b"), ("a", "related", "c c")]
