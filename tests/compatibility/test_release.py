"""Programs written for release 0.1.0 keep working: no name goes, and each field keeps its type and meaning."""

import pytest

from tests.compatibility import scenario
from tests.compatibility.expectations import differences, expectation
from tests.compatibility.release import Release, recorded
from tests.compatibility.surface import surface
from tests.support.s3 import S3Server
from tests.support.servers import OPERATOR_KEY, ProcessServer

# These run until stopped, need a browser or PostgreSQL, or answer in a format that has tests of its own.
NOT_RECORDED = {
    *("memhold serve", "memhold demo", "memhold mcp", "memhold hook", "memhold login", "memhold migrate"),
    *("GET /openapi.json", "GET /backup/file", "settings"),
}


def assert_as_released(part, replies):
    changed = list(differences(recorded(part), replies))
    assert not changed, "\n".join(changed)


def test_no_tool_route_command_argument_or_setting_has_gone():
    today = surface()
    for name, arguments in recorded("surface").items():
        assert name in today
        assert arguments.keys() <= today[name].keys(), name
        assert [new for new, required in today[name].items() if required and not arguments.get(new)] == [], name


def test_the_scenario_calls_everything():
    assert recorded("surface").keys() - {name for part in scenario.PARTS for name in recorded(part)} == NOT_RECORDED


@pytest.mark.parametrize("part", ["tools", "routes", "commands"])
def test_replies_are_as_released(own_server, part):
    assert own_server.runtime.services.search.await_idle()
    assert_as_released(part, scenario.replies(part, own_server.url, OPERATOR_KEY))


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    return Release(tmp_path_factory.mktemp("release"))


@pytest.mark.services
def test_the_released_command_line_works_with_this_server(release, own_server):
    assert "memhold/arguments.py" in release.python("-c", "import memhold.arguments as old; print(old.__file__)")
    assert_as_released("commands", release.replies("commands", own_server))


@pytest.mark.services
def test_backups_answer_as_released_to_both_command_lines(release, tmp_path):
    with S3Server() as s3:
        with ProcessServer(tmp_path / "new", **s3.variables()) as server:
            assert_as_released("backups", scenario.replies("backups", server.url, OPERATOR_KEY))
        with ProcessServer(tmp_path / "old", **s3.variables()) as server:
            replies = release.replies("backups", server)
    # The command reads a backup file itself, so it refuses one in a newer format, and says why.
    expected, of_a_file = recorded("backups"), replies["memhold backup verify"].pop()
    assert of_a_file["failed"] and "newer" in of_a_file["reply"]["message"], of_a_file
    expected["memhold backup verify"].pop()
    assert list(differences(expected, replies)) == []


@pytest.mark.parametrize(
    "change",
    [{"id": "1"}, {"id": 2}, {"id": 1.0}, {"id": True}, {"at": 5}, {"tags": []}, {"key": ""}, {"score": "high"}],
)
def test_a_changed_field_is_noticed(change):
    reply = {"id": 1, "at": "2026-01-01T00:00:00Z", "tags": ["db"], "key": None, "score": 0.5}
    expected = expectation([reply, reply])
    assert not list(differences(expected, reply | {"score": 0.7, "at": "2027-02-02T00:00:00.250Z", "new": 1}))
    assert list(differences(expected, reply | change))
    assert list(differences(expected, {name: reply[name] for name in reply.keys() - change.keys()}))
