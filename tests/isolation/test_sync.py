"""Sync, held against the model of the access rules. Schemas alone yield no valid lease."""

import json
from random import Random

from tests.isolation import calls
from tests.isolation.model import READ, WRITE
from tests.isolation.test_random_calls import Tenant, check_call
from tests.isolation.test_twins import ROUNDS, build, still_server  # noqa: F401

ROUTES = {route.name: route for route in calls.routes()}
FINDINGS = {"wording": "0" * 8}


def part(path, text):
    return {"path": path, "digest": "d" * 8, "content": text}


def test_a_sync_reads_and_writes_only_where_the_model_allows(server):
    random = Random(0)
    tenant = Tenant(server, random)
    for _ in range(16):
        place = {"namespace": random.choice(calls.NAMESPACES), "files": ["app.py"]}
        random.choice(tenant.keys).call("memory_save", content=calls.sentence(random), **place)
    synced = set()
    for key in random.sample(tenant.keys, 4):
        for namespace in random.sample(calls.NAMESPACES, 3):
            may_write = tenant.accounts.level(key.key_id, namespace) >= WRITE
            listed, manifest = ROUTES["POST /sync/manifest"].send(key, {"namespace": namespace})
            step = {"namespace": namespace, "lease": f"{random.getrandbits(64):016x}"}
            begin = step | {"source": {"name": "api"}, "follows": json.loads(manifest).get("lease")}
            assert listed == ROUTES["POST /sync/begin"].send(key, begin)[0] == may_write
            synced |= {namespace} if may_write else set()
            checks = [
                {"id": number, "revision": revision, "files": ["app.py"], "stale": step["lease"], "findings": FINDINGS}
                for number, (_, revision) in tenant.memories().items()
            ]
            parts = [part("a.md", calls.sentence(random)), part("b.md", "B") | {"moved_from": "a.md"}]
            steps = {"parts": {"parts": parts}, "checks": {"checks": checks}, "remove": {"paths": ["b.md"]}}
            for name, more in steps.items():
                before = tenant.memories()
                check_call(tenant, ROUTES[f"POST /sync/{name}"], key, step | more)
                changed = {now[0] for number, now in tenant.memories().items() if before.get(number) != now}
                assert all(tenant.accounts.level(key.key_id, place) >= WRITE for place in changed)
                assert bool(changed) == may_write or name == "checks"
            check_call(tenant, ROUTES["POST /sync/notes"], key, {"namespace": namespace})
            stranger = next(other for other in tenant.keys if other.name != key.name)
            assert not ROUTES["POST /sync/parts"].send(stranger, step | {"parts": parts})[0]
    assert synced
    stored = tenant.memories()
    for key in tenant.keys:
        mirrors = {one["namespace"] for one in key.api("GET", "/sync")["mirrors"]}
        assert mirrors == {name for name in synced if tenant.accounts.level(key.key_id, name) >= READ}
        for note in key.api("GET", "/stale", {"limit": 100})["notes"]:
            assert tenant.accounts.level(key.key_id, stored[note["id"]][0]) >= READ


def test_hidden_memories_and_mirrors_change_no_reply_to_a_sync(still_server):  # noqa: F811
    replies = []
    for hidden_seed in (100, 200):
        team, ada = build(still_server, 0, hidden_seed)
        ben, hidden = team.agent("ben-code", "ben"), {"namespace": "users/ben", "lease": "b" * 8}
        ben.api("POST", "/sync/begin", hidden | {"source": {"name": str(hidden_seed)}})
        ben.api("POST", "/sync/parts", hidden | {"parts": [part(f"{hidden_seed}.md", "Hidden")]})
        ben.save("Hidden", files=[f"{hidden_seed}.py"], tags=["project:api"])
        step = {"namespace": "projects/api", "lease": "a" * 8}
        ada.api("POST", "/sync/begin", step | {"source": {"name": "api"}})
        checks = [
            {"id": number, "revision": 1, "files": ["a.py"], "stale": "gone", "findings": FINDINGS}
            for number in range(1, 2 * ROUNDS + 4)
        ]
        said = [
            ada.api("POST", "/sync/checks", step | {"checks": checks}),
            ada.api("POST", "/sync/parts", step | {"parts": [part("100.md", "Hidden") | {"moved_from": "200.md"}]}),
            ada.api("POST", "/sync/notes", {"namespace": "projects/api"}),
            ada.api("GET", "/stale"),
            [mirror | {"id": None} for mirror in ada.api("GET", "/sync")["mirrors"]],
        ]
        assert said[0]["changed"] == ROUNDS
        replies.append(said)
    assert replies[0] == replies[1]
