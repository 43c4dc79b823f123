"""What you may not read does not exist: two teams that differ only in hidden memories give the same replies.

This covers what no search for leaked text can: counts, scores, errors, duplicate notices, hints and links.
"""

import re
from random import Random

import pytest

from memhold.clock import system_clock
from tests.isolation import calls
from tests.support.servers import ThreadServer

pytestmark = pytest.mark.slow

HIDDEN = ["users/ben", "agents/ben-code", "ops"]
CAPTURED = {"session": "billing", "tags": ["captured", "project:api"]}
ROUNDS = 12


@pytest.fixture(scope="module")
def still_server(tmp_path_factory):
    server = ThreadServer(tmp_path_factory.mktemp("twins"))
    now = system_clock()
    server.clock = lambda: now
    with server:
        yield server


def build(server, seed, hidden_seed):
    """Hidden saves are equal in number, so that ids line up; everything else about them differs."""
    team, shown, hidden = server.team(), Random(seed), Random(hidden_seed)
    team.user("ada", "admin")
    ada, ben = team.agent("ada-code", "ada"), team.agent("ben-code", "ben")
    team.grant("user:ben", "ops", "write")
    kinds = ["note", "decision", "preference", "handoff", "antipattern"]
    secrets = []
    for number in range(ROUNDS):
        text = calls.sentence(shown)
        author, namespace = shown.choice([(ada, "users/ada"), (ada, "shared"), (ben, "shared"), (ben, "projects/api")])
        visible = author.save(text, namespace=namespace, content_type=shown.choice(kinds), **CAPTURED)
        body = hidden.choice([text, calls.sentence(hidden), f"Billing billing staging, port by port {number}"])
        place = {"namespace": hidden.choice(HIDDEN), "content_type": hidden.choice(kinds), **CAPTURED}
        secrets.append(ben.save(body, title=f"Staging {number}", key=hidden.choice([None, "billing"]), **place))
        if namespace != "users/ada" and hidden.random() < 0.6:
            ends = hidden.sample([visible, secrets[-1]], 2)
            ben.ok("memory_link", source_id=ends[0], target_id=ends[1])
    for memory_id in secrets:
        tool, extra = hidden.choice([("memory_pin", {}), ("memory_get", {}), ("memory_forget", {"erase": True})])
        ben.ok(tool, id=memory_id, **extra)
    ben.search(hidden.choice(["billing", "nothing like it"]))
    ada.settle()
    ben.settle()
    return team, ada


@pytest.mark.parametrize("seed", range(2))
def test_hidden_memories_change_no_reply(still_server, seed):
    twins = [build(still_server, seed, hidden_seed) for hidden_seed in (100 + seed, 200 + seed)]
    random = Random(seed)
    drawer = calls.Drawer(random, ["elsewhere"])
    drawer.last_id = 2 * ROUNDS + 2
    operations = calls.tools() * 8 + [route for route in calls.routes() if not route.path.startswith("/tools/")] * 2
    random.shuffle(operations)
    for operation in operations:
        arguments, replies = drawer.arguments(operation), []
        for team, ada in twins:
            reply = operation.send(ada, arguments)[1].replace(team.name, "TEAM")
            replies.append(re.sub(r"\b[a-z]+[_-][0-9a-f]{8,}\b", "ID", reply))
            ada.settle()
        assert replies[0] == replies[1], (operation.name, arguments)
