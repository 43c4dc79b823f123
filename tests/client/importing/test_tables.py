import pytest

from memhold.client.importing.dates import timestamp
from memhold.client.importing.entries import Unreadable
from tests.client.importing.samples import JAN_5, NINE, TABLE, read_one


def table(tmp_path, content, **options):
    return read_one(tmp_path, content, "notes.csv", **options)


def test_a_clean_table(tmp_path):
    first, second = table(tmp_path, TABLE).items
    assert (first.title, first.content) == ("Café", 'Zoë says "hi", twice\nand again')
    assert (first.tags, first.occurred_at, first.pinned) == (["a", "b"], NINE, True)
    assert (second.place, second.occurred_at, second.pinned) == ("notes.csv, line 4", None, False)


@pytest.mark.parametrize(
    "content",
    [
        "Content;Created At\nTea, green;05.01.2026\n",
        "sep=;\nTEXT;DATE\nTea, green;5 Jan 2026\n;\n",
        "Notes\t\nExported today\t\n\t\n Content \tDate\nTea, green\t46027\n",
        'Notes,,\n\ncontent, date,\n"Tea, green" , "January 5, 2026",\n',
        "content|date\rTea, green|2026/01/05\rcontent|date\r",
    ],
)
def test_tables_as_spreadsheets_save_them(tmp_path, content):
    found = table(tmp_path, content)
    assert ([(item.content, item.occurred_at) for item in found.items], found.failed) == ([("Tea, green", JAN_5)], [])


def test_dates_that_read_two_ways_stop_the_file_unless_something_settles_them(tmp_path):
    unsure = "content,date\nUndated,\nTea,05/01/2026\n"
    found = table(tmp_path, unsure)
    assert not found.items
    assert all(part in found.failed[0].reason for part in ("line 3", "05/01/2026", "--date-order"))
    assert table(tmp_path, unsure, date_order="dmy").items[1].occurred_at == JAN_5
    assert table(tmp_path, unsure + "Later,31/01/2026\n").items[1].occurred_at == JAN_5


def test_bad_rows_are_named_by_line(tmp_path):
    found = table(tmp_path, 'content,date\nOne,soon\nTwo, with a comma,2026-01-05\nThree,\n"Four,\nFive,\n')
    assert found.texts == ["Three"]
    assert [failure.place[-6:] for failure in found.failed] == ["line 2", "line 3", "line 5"]


def test_columns_by_flag(tmp_path):
    content = "Wann,Einsicht\n2026-01-05,Tee\n"
    assert "'Einsicht'" in table(tmp_path, content).failed[0].reason
    (item,) = table(tmp_path, content, columns={"content": "einsicht", "occurred_at": "Wann"}).items
    assert (item.content, item.occurred_at) == ("Tee", JAN_5)
    assert table(tmp_path, "1;Tee\n2;Kaffee\n", columns={"content": "2"}).texts == ["Tee", "Kaffee"]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Zoë’s café costs 3 € – “größer”", "cp1252"),
        ("Мы решили хранить все данные в одном файле, потому что так проще делать резервные копии", "cp1251"),
        ("東京のオフィスは月曜日から金曜日まで開いています", "cp932"),
    ],
)
def test_windows_code_pages(tmp_path, text, encoding):
    found = table(tmp_path, f"content\n{text}\n".encode(encoding))
    assert found.texts == [text]
    assert "--encoding" in found.notices[0].message


def test_the_encoding_is_named_and_can_be_overruled(tmp_path):
    assert "read as utf-16" in table(tmp_path, "content\nTea\n".encode("utf-16")).notices[0].message
    assert not table(tmp_path, "content\nZoë\n".encode("utf-8-sig")).notices
    assert table(tmp_path, b"content\nCaf\xe9\n", encoding="cp1251").texts == ["Cafй"]


def test_a_bad_byte_in_utf8_fails_only_its_row(tmp_path):
    found = table(tmp_path, "content\nZoë, café, déjà\n".encode() + b"Bad \xe9\n", encoding="utf-8")
    assert (found.texts, found.failed[0].place) == (["Zoë, café, déjà"], "notes.csv, line 3")


@pytest.mark.parametrize(
    "written",
    [
        *("2026-01-05T09:00:00Z", "2026-01-05 10:00 +01:00", "Mon, 05 Jan 2026 09:00:00 GMT", "5.1.2026 9:00"),
        *("Jan 5, 2026 4:00 AM EST", "Mon Jan 05 2026 10:00:00 GMT+0100 (Central European Time)", "20260105090000"),
        *("2026年1月5日 09:00", "46027,375", NINE, NINE * 1000, str(int(NINE))),
    ],
)
def test_date_spellings(written):
    assert timestamp(written) == NINE


@pytest.mark.parametrize(
    "written", ["soon", "March", "5 March", "2026-02-30", "31/31/2026", "12", True, float("nan"), [1]]
)
def test_what_is_not_a_whole_date_is_refused(written):
    with pytest.raises(Unreadable, match="is not a date"):
        timestamp(written)
