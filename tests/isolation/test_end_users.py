"""End users in the isolation model: each reaches one namespace, which nobody else reaches, whatever the grants."""

from random import Random

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.isolation import calls
from tests.isolation.model import NONE, WRITE, Accounts
from tests.isolation.test_random_calls import Tenant, check_call, check_levels
from tests.support.end_users import acting_for, minted_for

END_USERS = ["auth0|AbC", "auth0|abc"]


def plant(tenant, random):
    """Gives each agent's end users a memory, where its plain key may. Returns their namespaces."""
    homes = {}
    for key in tenant.keys[: len(calls.AGENTS)]:
        for end_user in END_USERS:
            caller = acting_for(key, end_user)
            homes[key.name, end_user] = caller.ok("memory_status")["default_namespace"]
            saved = caller.call("memory_save", content=calls.sentence(random))
            assert saved.error == (tenant.accounts.end_user_level(key.key_id) < WRITE), saved.text
    assert len(set(homes.values())) == len(homes)
    return homes


def check_confined_call(tenant, operation, caller, home, level, arguments):
    before = tenant.memories()
    _, reply = operation.send(caller, arguments)
    what = (operation.name, caller.name, arguments, reply)
    shown = set(calls.MARKER.findall(reply)) - set(calls.MARKER.findall(str(arguments)))
    for marker, needs in tenant.needs(shown, caller).items():
        places = [name for name, _ in needs]
        assert level > NONE and (home in places or (not places and marker in tenant.said.get(home, ()))), what
    tenant.said.setdefault(home, set()).update(calls.MARKER.findall(str(arguments)))
    after = tenant.memories()
    for memory_id in before.keys() | after.keys():
        if before.get(memory_id) != after.get(memory_id):
            places = {place[0] for place in (before.get(memory_id), after.get(memory_id)) if place}
            assert places == {home} and level >= WRITE, what


@settings(max_examples=1)
@given(st.randoms(use_true_random=True))
def test_no_call_crosses_the_line_around_an_end_user(server, random):
    tenant = Tenant(server, random)
    tenant.said = {}
    homes = plant(tenant, random)
    check_levels(tenant, random)
    for home in random.sample(sorted(homes.values()), 3):
        tenant.team.grant("*", home, "admin")
    tenant.accounts = accounts = Accounts.read(tenant.team)
    drawer = calls.Drawer(random, [tenant.team.name], [key.key_id for key in tenant.keys])

    def draw(operation):
        drawer.last_id = max(tenant.memories()) + 3
        arguments = drawer.arguments(operation)
        if "namespace" in arguments and random.random() < 0.6:
            arguments["namespace"] = random.choice(sorted(homes.values()))
        return arguments

    operations = calls.tools() * 8 + calls.routes()
    random.shuffle(operations)
    for operation in operations:
        key, end_user = random.choice(tenant.keys), random.choice(END_USERS)
        level = accounts.end_user_level(key.key_id)
        caller = (minted_for if level and random.random() < 0.5 else acting_for)(key, end_user)
        check_confined_call(tenant, operation, caller, homes[key.name, end_user], level, draw(operation))
    assert Accounts.read(tenant.team) == accounts
    for operation in calls.tools() * 2 + [route for route in calls.routes() if route.method == "GET"]:
        check_call(tenant, operation, random.choice(tenant.keys), draw(operation))


def test_other_end_users_and_the_team_move_none_of_an_end_users_results(server):
    """Twin tenants, of which one also holds much that the end user may not read."""
    random, replies = Random(1), []
    own = [f"The parcel {calls.sentence(random)} went to the depot on day {day}" for day in range(6)]
    for crowded in (False, True):
        bot = server.team().agent("support")
        alice = acting_for(bot, "alice")
        for text in own:
            alice.save(text, tags=["post"], metadata={"kind": "order"}, occurred_at="2025-01-01")
        for neighbour in (bot, acting_for(bot, "Alice")) if crowded else ():
            for text in own[:4]:
                neighbour.save(f"{text} depot depots", tags=["post"], metadata={"kind": "order"}, key=text[:40])
        alice.settle()
        asked = [
            ("memory_search", {"query": "parcel depot day 3", "explain": True, "tags": ["post"]}),
            ("memory_search", {"query": "depots parcl", "metadata": {"kind": "order"}}),
            ("memory_timeline", {"any_tags": ["post"]}),
            ("memory_context", {"query": "parcel"}),
            ("memory_check_contradictions", {}),
        ]
        replies.append([alice.call(tool, **given).text for tool, given in asked])
    assert replies[0] == replies[1]
    assert "parcel" in replies[0][0]
