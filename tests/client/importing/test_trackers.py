"""Issue trackers' tables, and what becomes of the columns that no field takes."""

import pytest

from tests.client.importing.samples import JIRA, NINE, read_one


def test_jira(tmp_path):
    first, second = read_one(tmp_path, JIRA, "Jira.csv").items
    assert first.content == "PAY-11: Move invoices\n\nIt drops messages.\n\nComment of 06/Jan/26 1:00 PM: Done; at last"
    assert (first.title, first.tags, first.occurred_at) == ("Move invoices", ["queue", "billing"], NINE)
    assert first.metadata == {"Issue key": "PAY-11", "Issue Type": "Task", "Status": "Done", "Sprint": ["S1", "S2"]}
    assert (second.content, second.source) == ("PAY-12: Rotate the certificate", "csv, by Ben")


def test_linear(tmp_path):
    table = 'ID,Team,Title,Description,Status,Priority,Creator,Labels\nENG-7,Core,Ship it,,Todo,High,ada,"Bug, UI"\n'
    (item,) = read_one(tmp_path, table, "export.csv").items
    assert (item.title, item.content, item.tags) == ("Ship it", "ENG-7: Ship it", ["Bug", "UI"])


def test_github(tmp_path):
    issue = {"number": 7, "title": "Crash", "body": None, "state": "open", "labels": [{"name": "bug"}]}
    issue |= {"user": {"login": "ada", "avatar_url": "x"}, "comments": [{"author": {"login": "ben"}, "body": "Same"}]}
    (item,) = read_one(tmp_path, [issue]).items
    assert (item.content, item.tags, item.source) == ("#7: Crash\n\nComment by ben: Same", ["bug"], "json, by ada")
    assert item.metadata == {"number": 7, "state": "open", "user": "ada"}
    board = "Title\tURL\tAssignees\tStatus\nCrash\thttps://example.com/a/b/issues/7\tada\tTodo\n"
    assert read_one(tmp_path, board, "view.tsv").texts == ["#7: Crash"]


@pytest.mark.parametrize("name", ["table.csv", "table.txt", "table"])
@pytest.mark.parametrize("table", ["title,content\nShip,On Tuesdays", "|title|content|\n|---|---|\n|Ship|On Tuesdays|"])
def test_a_table_loses_its_code_fence(tmp_path, name, table):
    found = read_one(tmp_path, f"Here it is:\n```csv\n{table}\n```\nAnything else?\n", name)
    assert (found.texts, len(found.skipped), found.failed) == (["On Tuesdays"], 1, [])
    assert [(one.what, one.count) for one in found.left_out] == [("lines above a table's header", 1)]


def test_other_columns_are_metadata(tmp_path):
    table = "content,notes,Region,Region,\nTea,Green,north,south,x\n,Only notes,,,\n"
    first, second = read_one(tmp_path, table, "a.csv").items
    assert first.metadata == {"notes": "Green", "Region": ["north", "south"], "column 5": "x"}
    assert (second.content, second.metadata) == ("Only notes", {})


def test_json_fields_are_made_flat(tmp_path):
    row = {"text": "Tea", "rank": 0, "big": 2**60, "$id": "a", "metadata": {"cup": {"hot": False}}, "none": None}
    row |= {"people": [{"name": "Ada"}, {"name": "Ben"}], "embedding": [0.5] * 64}
    found = read_one(tmp_path, {"exported_by": "x", "notes": [row]})
    assert found.items[0].metadata == {"rank": 0, "big": str(2**60), "id": "a", "cup.hot": False} | {
        "people.name": ["Ada", "Ben"]
    }
    assert [one.what for one in found.left_out] == ["vectors in `embedding`", "field `exported_by`"]


def test_what_metadata_cannot_hold_goes_into_the_text(tmp_path):
    row = {"text": "Tea", "log": "long " * 4000} | {f"field{number}": number for number in range(150)}
    found = read_one(tmp_path, [row])
    (item,) = found.items
    assert all(name in item.metadata or f"\n{name}: {row[name]}" in item.content for name in row if name != "text")
    assert (len(item.metadata) <= 100, "added to the text" in found.notices[0].message) == (True, True)


def test_a_default_type_and_tags(tmp_path):
    rows = [{"text": "One", "tags": ["a"]}, {"text": "Two", "type": "decision"}]
    items = read_one(tmp_path, rows, content_type="research", tags=("wiki",)).items
    assert [(item.content_type, item.tags) for item in items] == [("research", ["wiki", "a"]), ("decision", ["wiki"])]
