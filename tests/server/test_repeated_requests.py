"""An `Idempotency-Key` on a route that is no tool. tests/client/library covers the tools."""

import httpx2


def test_a_route_that_saves_can_be_sent_twice_with_one_key(ada):
    headers = {"Authorization": f"Bearer {ada.token}", "Idempotency-Key": "once"}
    card = {"name": "Fjordly", "aliases": ["FJ"], "namespace": "shared"}
    replies = [httpx2.put(f"{ada.client.url}/api/v1/entities", json=card, headers=headers) for _ in range(2)]
    assert [reply.status_code for reply in replies] == [200, 200]
