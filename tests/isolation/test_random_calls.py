"""Random tenants, grants and calls, through every tool and route, held against the model of the access rules."""

from dataclasses import replace
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memhold.storage.vault import memories
from tests.isolation import calls
from tests.isolation.model import ADMIN, LEVELS, NONE, PROPOSE, READ, WRITE, Accounts
from tests.support.servers import Backend


class Tenant:
    def __init__(self, server, random):
        self.team = team = server.team()
        self.vault = server.runtime.services.store.vault(team.id)
        team.user("ada", "admin")
        team.user("cy", "guest")
        narrow = {"ci-docs": ["projects/web"]}
        self.keys = [team.agent(name, user, write_in=narrow.get(name)) for name, user in calls.AGENTS.items()]
        team.grant("user:cy", "projects/api", "write")
        for name, user in calls.AGENTS.items():
            limits = {"read_only": random.random() < 0.2, "manage": bool(user) and random.random() < 0.7}
            if random.random() < 0.3:
                limits["namespaces"] = random.sample(calls.PATTERNS, 2)
            self.keys.append(team.agent(name, user, **limits))
        for group in calls.GROUPS:
            team.api("POST", "/groups", name=group)
            for member in random.sample([*calls.USERS, *(f"agent:{name}" for name in calls.AGENTS)], 3):
                team.api("POST", f"/groups/{group}/members", member=member)
        for _ in range(random.randint(0, 14)):
            team.grant(random.choice(calls.SUBJECTS), random.choice(calls.PATTERNS), random.choice(LEVELS))
        self.accounts = Accounts.read(team)
        # Where each marked text has been put.
        self.places = {}

    def memories(self):
        with self.vault.read() as tx:
            return {row[0]: row[1:] for row in tx.rows("SELECT id, namespace, revision FROM memories")}

    def needs(self, markers, key):
        """For each marked text, the (namespace, level) pairs of which any one entitles a caller to see it."""
        if not markers:
            return {}
        with self.vault.read() as tx:
            current = list(memories.each(tx, tx.column("SELECT id FROM memories")))
            revisions = [*current, *(earlier for memory in current for earlier in memories.history(tx, memory.id))]
            proposals = tx.rows("SELECT namespace, author, fields FROM proposals")
        texts = [(repr(revision), revision.namespace, READ) for revision in revisions]
        texts += [(fields, name, READ if author == key.name else ADMIN) for name, author, fields in proposals]
        return {
            marker: [(name, level) for text, name, level in texts if marker in text]
            or [(name, READ) for name in self.places.get(marker, ())]
            for marker in markers
        }


def check_levels(tenant, random):
    """Saving succeeds, waits or is refused, and reading works, exactly as the model says."""
    for key in random.sample(tenant.keys, 6):
        for namespace in random.sample(calls.NAMESPACES, 6):
            level = tenant.accounts.level(key.key_id, namespace)
            kind = random.choice(["note", "decision", "preference", "handoff", "antipattern"])
            reply = key.call("memory_save", content=calls.sentence(random), namespace=namespace, content_type=kind)
            expected = "saved" if level >= WRITE else "proposed" if level == PROPOSE else None
            assert reply.data.get("status") == expected, (key.name, namespace, reply.text)
    stored = tenant.memories()
    for key in tenant.keys:
        readable = {i for i, (name, _) in stored.items() if tenant.accounts.level(key.key_id, name) > NONE}
        assert set(key.timeline(limit=100)) == readable
        assert key.ok("memory_status")["total"] == len(readable)


def check_accounts_change(before, after, key):
    if after == before:
        return
    assert key["manage"], "a key that does not manage changed the accounts"
    user = key["user"]
    for _, namespace, _ in after.grants - before.grants:
        assert before.private_to(namespace) in (None, user) or "*" in namespace
    for made in (new for key_id, new in after.keys.items() if key_id not in before.keys):
        assert made["user"] in (None, user)
        assert made["read_only"] or not key["read_only"]
        assert made["namespaces"] or not key["namespaces"]
    if before.roles[user] != "admin":

        def others(accounts):
            return (
                accounts.roles,
                accounts.policy,
                {name: holder for name, holder in accounts.agents.items() if holder != user},
                {key_id for key_id, held in accounts.keys.items() if held["user"] != user},
                {g for g in accounts.grants if before.private_to(g[1]) != user and before.agents.get(g[0][6:]) != user},
            )

        assert others(after) == others(before)


def check_call(tenant, operation, key, arguments):
    accounts, before = tenant.accounts, tenant.memories()
    succeeded, reply = operation.send(key, arguments)
    what = (operation.name, key.name, arguments, reply)
    assert key.key_id in accounts.keys or not succeeded, what

    sent = set(calls.MARKER.findall(str(arguments)))
    for marker in sent if succeeded else ():
        tenant.places[marker] = [name for name in [*calls.NAMESPACES, *calls.PATTERNS] if f'"{name}"' in reply]
    for needs in tenant.needs(set(calls.MARKER.findall(reply)) - sent, key).values():
        assert any(accounts.level(key.key_id, name) >= level for name, level in needs), what

    after = tenant.memories()
    for memory_id in before.keys() | after.keys():
        if before.get(memory_id) != after.get(memory_id):
            for namespace, _ in filter(None, (before.get(memory_id), after.get(memory_id))):
                unread_erasure = memory_id not in after and accounts.private_to(namespace) == ""
                # An admin of the namespace that a memory was moved out of may get it back.
                reclaimed = operation.path in ("/undo", "/erase") and memory_id in after
                reclaimed = reclaimed and accounts.level(key.key_id, after[memory_id][0]) == ADMIN
                assert accounts.level(key.key_id, namespace) >= WRITE or unread_erasure or reclaimed, what

    if operation.method not in (None, "GET") and not operation.path.startswith("/tools/"):
        tenant.accounts = Accounts.read(tenant.team, accounts.bots)
        check_accounts_change(accounts, tenant.accounts, accounts.keys.get(key.key_id))


@pytest.mark.slow
@settings(max_examples=2 if Backend.postgres else 6)  # a call takes several times as long there
@given(st.randoms(use_true_random=True))
def test_no_call_reads_or_changes_what_the_model_forbids(server, random):
    home, other = Tenant(server, random), Tenant(server, random)
    check_levels(home, random)
    check_levels(other, random)
    untouched = other.memories()
    drawer = calls.Drawer(random, [home.team.name, other.team.name], [k.key_id for k in home.keys + other.keys])
    operations = calls.tools() * 8 + calls.routes() * 2
    random.shuffle(operations)
    for operation in operations:
        drawer.last_id = max(home.memories(), default=0) + 3
        check_call(home, operation, random.choice(home.keys), drawer.arguments(operation))
    assert other.memories() == untouched
    assert Accounts.read(other.team) == other.accounts


def test_the_check_notices_a_leak(server):
    """The same check must fail when the model says that the caller may read nothing."""
    tenant = Tenant(server, Random(0))
    key = tenant.keys[0]
    memory_id = key.save(calls.sentence(Random(0)), namespace="agents/ada-code")
    get = next(tool for tool in calls.tools() if tool.name == "memory_get")
    check_call(tenant, get, key, {"id": memory_id})
    narrowed = tenant.accounts.keys[key.key_id] | {"namespaces": ["elsewhere"]}
    tenant.accounts = replace(tenant.accounts, keys={key.key_id: narrowed})
    with pytest.raises(AssertionError):
        check_call(tenant, get, key, {"id": memory_id})


def test_no_tool_or_route_answers_without_a_credential(server):
    for route in calls.routes():
        path = "/api/v1" + route.path.replace("{", "").replace("}", "")
        assert server.anonymous.send(route.method, path).status == 401, route.name
    assert server.anonymous.send("POST", "/mcp", b"{}").status == 401
