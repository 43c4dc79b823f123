"""The client behind a proxy that loses replies, refuses calls and stalls."""

import asyncio
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import memhold
from memhold import AsyncClient, Client
from memhold.client import http
from tests.support.end_users import acting_for
from tests.support.servers import free_port


class Proxy(BaseHTTPRequestHandler):
    """Takes one of `server.faults` for each request: a status with its Retry-After, or a function.

    A function is called once the server has answered, and the answer is then dropped.
    """

    protocol_version = "HTTP/1.1"

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.seen.append((time.monotonic(), self.client_address))
        fault = self.server.faults.pop(0) if self.server.faults else None
        if isinstance(fault, tuple):
            return self.answer(fault[0], b"<h1>Busy</h1>", fault[1])
        passed = {name: self.headers[name] for name in ("Authorization", "Idempotency-Key")}
        response = self.server.upstream.send("POST", self.path, body, passed)
        if fault is None:
            return self.answer(response.status, response.body)
        fault()
        self.close_connection = True
        return None

    def answer(self, status, body, retry_after=None):
        self.send_response(status)
        self.send_header("Content-Length", len(body))
        if retry_after is not None:
            self.send_header("Retry-After", retry_after)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def proxy(server):
    with ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as running:
        running.upstream, running.faults, running.seen = server.anonymous, [], []
        running.url = f"http://127.0.0.1:{running.server_port}"
        threading.Thread(target=running.serve_forever, args=(0.02,), daemon=True).start()
        yield running
        running.shutdown()


@pytest.fixture
def client(proxy, ada):
    with Client(proxy.url, ada.token) as made:
        yield made


def test_a_save_whose_reply_was_lost_is_not_made_again(proxy, client, ada):
    """Merging exact repeats would not do: a newer value has taken the key in between."""
    proxy.faults = [lambda: ada.save("The door code is 2", key="door")]
    saved = client.save("The door code is 1", key="door")
    assert (saved.id, saved.status) == (1, "saved")
    assert ada.timeline() == [2] and ada.timeline(include_superseded=True) == [2, 1]


def test_nor_is_a_proposal_an_update_or_an_erasure(proxy, client, ada):
    proxy.faults = [lambda: None, None] * 3
    assert client.save("Shall we?", namespace="shared", propose=True).status == "proposed"
    memory_id = ada.save("one")
    assert client.update(memory_id, content="two", expected_revision=1).revision == 2
    assert client.forget(memory_id, erase=True).status == "erased"
    assert len(client.review().proposals) == 1


def test_the_async_client_retries_alike(proxy, ada):
    async def save():
        async with AsyncClient(proxy.url, ada.token) as client:
            return await client.save("once")

    proxy.faults = [(503, 0), lambda: ada.ok("memory_forget", id=1)]
    assert asyncio.run(save()).id == 1 and ada.timeline() == []


def test_a_receipt_answers_only_the_same_request_of_the_same_caller(ada, ben):
    def save(agent, content):
        body = json.dumps({"content": content}).encode()
        return agent.client.send("POST", "/api/v1/tools/memory_save", body, {"Idempotency-Key": "k"}).json()["result"][
            "id"
        ]

    callers = [(ada, "a"), (ada, "b"), (ben, "a"), (acting_for(ada, "x"), "a"), (acting_for(ada, "y"), "a"), (ada, "a")]
    assert [save(*caller) for caller in callers] == [1, 2, 3, 4, 5, 1]


def test_a_notice_that_may_have_been_posted_is_not_sent_again(proxy, client):
    proxy.faults = [lambda: None]
    with pytest.raises(memhold.Unreachable, match="may or may not"):
        client.team_board("notice", text="Freeze", namespace="shared")
    assert len(proxy.seen) == 1


def test_it_waits_as_long_as_it_is_told_on_one_connection(proxy, client):
    proxy.faults = [(429, 1), (503, "Wed, 21 Oct 2015 07:28:00 GMT")]
    assert client.status().user == "ada"
    (first, _), (second, _), _ = proxy.seen
    assert second - first >= 1 and len({address for _, address in proxy.seen}) == 1


def test_it_gives_up_with_the_cause(proxy, client, ada):
    proxy.faults = [(429, 3600), *[(429, 0)] * 5, (404, None), None, (429, 3600)]
    with pytest.raises(memhold.RateLimited) as raised:
        client.status()
    assert raised.value.facts["retry_after"] == 3600
    with pytest.raises(memhold.RateLimited):
        client.status()
    with pytest.raises(http.Unreachable, match="not as memhold does"):
        client.status()
    with pytest.raises(memhold.RateLimited) as raised:
        client.save_many(["one", "two", "three"])
    assert [saved.id for saved in raised.value.facts["done"]] == [1] and len(proxy.seen) == 9
    with pytest.raises(memhold.Unreachable, match="Nothing was sent"):
        Client(f"http://127.0.0.1:{free_port()}", ada.token, retries=0).status()


def test_a_stalled_call_times_out(proxy, ada):
    released = threading.Event()
    proxy.faults = [released.wait]
    with pytest.raises(memhold.Unreachable, match="timed out"):
        Client(proxy.url, ada.token, timeout=0.1, retries=0).status()
    released.set()
