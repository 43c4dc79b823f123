import gzip
import io

import pytest

from memhold.client.importing import sources
from memhold.client.importing.entries import Unreadable
from memhold.client.importing.files import Options
from memhold.client.importing.limits import Limits
from memhold.client.importing.reading import Reading
from tests.client.importing.samples import read, read_one, write, zipped


def test_standard_input_may_be_an_archive():
    with sources.Sources() as finder:
        found = finder.of_stream(io.BytesIO(gzip.compress(zipped({"a.md": "Tea"}))))
        assert [item.content for item in Reading(found, Options())] == ["Tea"]


def test_a_missing_path_is_named(tmp_path):
    with pytest.raises(Unreadable, match="nowhere: No such file"):
        read(tmp_path / "nowhere")


def test_names_in_a_zip_are_never_used_as_paths(tmp_path):
    found = read_one(tmp_path / "in", zipped({"../../out.md": "Tea", "__MACOSX/._out.md": "Junk"}))
    assert found.texts == ["Tea"]
    assert [path.name for path in tmp_path.rglob("*")] == ["in", "file"]


def test_symbolic_links_in_a_folder_are_not_followed(tmp_path):
    write(tmp_path, {"private.md": "Private", "notes/a.md": "Tea"})
    (tmp_path / "notes/b.md").symlink_to(tmp_path / "private.md")
    (tmp_path / "notes/up").symlink_to(tmp_path)
    found = read(tmp_path / "notes")
    assert (found.texts, len(found.skipped)) == (["Tea"], 2)


@pytest.mark.parametrize("pack", [gzip.compress, lambda data: zipped({"a.txt": data})])
def test_archives_that_unpack_to_too_much_are_refused(tmp_path, pack):
    found = read_one(tmp_path, pack(b"a" * (3 << 20)), limits=Limits(ratio_applies_from=1 << 20))
    assert "times its size" in found.failed[0].reason
    assert "unpack to over" in read_one(tmp_path, pack(b"a" * 11), limits=Limits(unpacked_bytes=10)).failed[0].reason


def test_archives_nest_only_so_deep(tmp_path):
    content = zipped({"a.md": "Tea"})
    for _ in range(3):
        content = zipped({"inner.zip": content})
    assert "nested" in read_one(tmp_path, content).failed[0].reason


def test_a_zip_that_was_not_downloaded_whole(tmp_path):
    assert "download it again" in read_one(tmp_path, zipped({"a.md": "Tea" * 50})[:-30]).failed[0].reason


@pytest.mark.parametrize("depth", [150, 100_000])
def test_json_nests_only_so_deep(tmp_path, depth):
    assert "nested" in read_one(tmp_path, '[{"text": ' + "[" * depth + "]" * depth + "}]", "a.json").failed[0].reason


def test_one_json_record_is_only_so_large(tmp_path):
    found = read_one(tmp_path, [{"text": "Tea"}, {"text": "a" * 3000}], limits=Limits(record_characters=1000))
    assert found.texts == ["Tea"]
    assert "one record is larger" in found.failed[0].reason
