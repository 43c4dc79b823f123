"""Import and export, held against the model of the access rules. Schemas alone yield no valid import."""

import json
from random import Random

import pytest

from tests.isolation import calls
from tests.isolation.model import READ, WRITE
from tests.isolation.test_random_calls import Tenant, check_call
from tests.isolation.test_twins import ROUNDS, build, still_server  # noqa: F401

ROUTES = {route.name: route for route in calls.routes()}


def populated(server, random):
    """With memories that have moved, so that their history lies in other namespaces."""
    tenant = Tenant(server, random)
    for _ in range(40):
        key, text = random.choice(tenant.keys), calls.sentence(random)
        saved = key.call("memory_save", content=text, namespace=random.choice(calls.NAMESPACES)).data
        if saved.get("status") == "saved":
            key.call("memory_update", id=saved["id"], content=calls.sentence(random), namespace="shared")
            key.call("memory_link", source_id=saved["id"], target_id=random.randint(1, saved["id"]))
            key.call("memory_save", content=calls.sentence(random), namespace=saved["namespace"])
    return tenant


def test_an_export_holds_exactly_what_the_model_allows(server):
    tenant = populated(server, Random(2))
    stored = tenant.memories()
    assert len({namespace for namespace, _ in stored.values()}) > 2
    for key in tenant.keys:
        readable = {i for i, (name, _) in stored.items() if tenant.accounts.level(key.key_id, name) >= READ}
        _, *records, _ = key.client.stream("GET", "/export")
        assert {record["id"] for record in records} == readable
        assert {link["to"] for record in records for link in record["links"]} <= readable
        check_call(tenant, ROUTES["GET /export"], key, {})


@pytest.mark.parametrize("seed", range(2))
def test_an_import_writes_exactly_where_the_model_allows(server, seed):
    random = Random(seed)
    tenant = populated(server, random)
    for key in tenant.keys:
        writable = [name for name in calls.NAMESPACES if tenant.accounts.level(key.key_id, name) >= WRITE]
        began, reply = ROUTES["POST /imports/begin"].send(key, {"source": key.key_id})
        assert began or not writable
        if not began:
            continue
        run, before = {"import_id": json.loads(reply)["import_id"]}, tenant.memories()
        items = [
            {"content": calls.sentence(random), "namespace": name, "id": 1, "key": "port"}
            | {"revisions": [{"content": calls.sentence(random), "namespace": random.choice(calls.NAMESPACES)}]}
            for name in calls.NAMESPACES
        ]
        check_call(tenant, ROUTES["POST /imports/items"], key, run | {"items": items})
        after = tenant.memories()
        new = sorted(after.keys() - before.keys())
        assert [after[memory_id][0] for memory_id in new] == writable
        with tenant.vault.read() as tx:
            for name in tx.column("SELECT namespace FROM revisions WHERE batch = ?", run["import_id"]):
                assert tenant.accounts.level(key.key_id, name) >= WRITE

        anywhere = random.sample(sorted(after), 6)
        links = [{"source_id": one, "target_id": other, "relation": "supersedes"} for one in new for other in anywhere]
        check_call(tenant, ROUTES["POST /imports/links"], key, run | {"links": links})
        for memory_id in anywhere[:2]:
            history = {"id": memory_id, "first": 1, "item": items[0]}
            check_call(tenant, ROUTES["POST /imports/history"], key, run | history)
        stranger = next(other for other in tenant.keys if other.name[:2] != key.name[:2])
        assert not ROUTES["POST /imports/items"].send(stranger, run | {"items": items})[0]
        assert run["import_id"] not in ROUTES["GET /imports"].send(stranger, {})[1]
        check_call(tenant, ROUTES["POST /undo"], key, {"batch": run["import_id"], "apply": True})
        check_call(tenant, ROUTES["POST /imports/erase"], key, run)


def test_hidden_memories_change_no_import_or_export(still_server):  # noqa: F811
    """Both teams import what the first holds in secret, and link it to every id."""
    twins = [build(still_server, 0, hidden_seed) for hidden_seed in (100, 200)]
    _, *everything, _ = still_server.operator.client.stream("GET", "/export", {"tenant": twins[0][0].name})
    items = [{name: one[name] for name in ("title", "content", "key", "namespace")} for one in everything]
    items += [item | {"namespace": "shared"} for item in items]
    ids = range(1, 2 * ROUNDS + 1)
    links = [
        {"source_id": source, "target_id": target, "relation": relation}
        for relation in ("related", "supersedes")
        for one in ids
        for source, target in ((one, ids[-1] + 1), (ids[-1] + 1, one))
    ]
    replies = []
    for _, ada in twins:
        run = {"import_id": ada.api("POST", "/imports/begin", {"source": "s"})["import_id"]}
        preview = ada.api("POST", "/imports/items", {"items": items})
        added = ada.api("POST", "/imports/items", run | {"items": items})
        linked = ada.api("POST", "/imports/links", run | {"links": links})
        assert added["imported"] and added["duplicates"] and added["failures"] and linked["linked"]
        replies.append([preview, added, linked, *ada.client.stream("GET", "/export")])
    assert replies[0] == replies[1]
