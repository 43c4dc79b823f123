"""Requests that are too large, too slow or too many, signed in or not."""

import json
import select
import socket
from contextlib import ExitStack, suppress

import pytest
from starlette.responses import JSONResponse

from memhold.server.limits.capacity import Capacity
from tests.support.servers import TIMEOUT, ThreadServer, wait_until

MCP = {"Accept": "application/json, text/event-stream"}
FORM = "Content-Type: application/x-www-form-urlencoded"


@pytest.fixture(scope="module")
def impatient(tmp_path_factory):
    capacity = Capacity(head_seconds=1, body_seconds=1, send_seconds=0.2)
    with ThreadServer(tmp_path_factory.mktemp("impatient"), capacity) as server:
        yield server


def connect(server):
    return socket.create_connection(("127.0.0.1", server.port), timeout=TIMEOUT)


def answer(server, sent):
    """All that comes back, up to the server's closing the connection."""
    received = b""
    with connect(server) as link, suppress(ConnectionError):
        link.sendall(sent.encode())
        while chunk := link.recv(65536):
            received += chunk
    return received


@pytest.mark.parametrize("path", ["/mcp", "/api/v1/tools/memory_save", "/sign-in"])
def test_a_large_body_is_refused_before_it_is_sent(server, ada, path):
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {ada.token}\r\nConnection: close\r\n"
    kind = FORM if path == "/sign-in" else f"Content-Type: application/json\r\nAccept: {MCP['Accept']}"
    reply = answer(server, f"{head}{kind}\r\nContent-Length: 5000000\r\n\r\n")
    assert reply.startswith(b"HTTP/1.1 413") and b"4 MB" in reply


def test_a_large_body_of_unstated_length_is_refused(ada):
    assert ada.client.send("POST", "/mcp", iter([b" " * 2**20] * 5), MCP).status == 413


def test_json_that_would_swell_is_refused_but_text_that_looks_like_it_is_not(ada):
    swelling = json.dumps({"content": "x", "tags": [[]] * 150_000})
    assert "200,000" in ada.client.send("POST", "/mcp", swelling.encode(), MCP).json()["message"]
    assert ada.client.send("POST", "/mcp", b'"' + b'\\",' * 300_000, MCP).status == 400
    assert ada.ok("memory_forget", id=ada.save("[{," * 80_000), erase=True)


@pytest.mark.parametrize("ending", ["", "\r\n\r\n"], ids=["endless", "whole"])
def test_a_large_head_is_refused(server, ending):
    assert answer(server, f"GET /health HTTP/1.1\r\nHost: localhost\r\nX: {'x' * 40_000}{ending}").startswith(
        b"HTTP/1.1 431"
    )


@pytest.mark.parametrize(
    ("sent", "status"),
    [
        ("", b""),
        ("GET /health HTTP/1.1\r\nHost: loc", b""),
        ("GET /health HTTP/1.1\r\nHost: localhost\r\n\r\nGET /hea", b"408"),
        (f"POST /sign-in HTTP/1.1\r\nHost: localhost\r\n{FORM}\r\nContent-Length: 50\r\n\r\nusername=", b"408"),
        ("POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Length: 50\r\n\r\n{", b"401"),
    ],
    ids=["silent", "slow head", "slow second head", "slow body", "slow body after a refusal"],
)
def test_a_slow_client_is_cut_off(impatient, sent, status):
    assert status in answer(impatient, sent)
    wait_until(lambda: not impatient.runtime.traffic.tickets)


def test_a_client_that_does_not_read_is_cut_off(impatient):
    server, ada = impatient, impatient.team().agent("bot")
    body = json.dumps({"id": ada.save("x" + " " * 250_000)})
    head = f"POST /api/v1/tools/memory_get HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {ada.token}\r\n"
    wait_until(lambda: not server._server.server_state.connections)
    with socket.socket() as link:
        link.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        link.connect(("127.0.0.1", server.port))
        link.sendall(f"{head}Content-Length: {len(body)}\r\n\r\n{body}".encode() * 15)
        (held,) = wait_until(lambda: list(server._server.server_state.connections))
        held.transport.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4096)
        wait_until(held.transport.is_closing)
        assert held.flow.write_paused or not server._server.server_state.connections


def test_strangers_who_stall_make_room_for_one_who_does_not(tmp_path):
    with ThreadServer(tmp_path, Capacity(anonymous_uploads=3, requests_per_tenant=5)) as server, ExitStack() as stack:
        stalled = [stack.enter_context(connect(server)) for _ in range(8)]
        for link in stalled:
            link.sendall(f"POST /token HTTP/1.1\r\nHost: localhost\r\n{FORM}\r\nContent-Length: 9\r\n\r\n".encode())
        wait_until(lambda: len(select.select(stalled, [], [], 0)[0]) >= 5)
        assert server.anonymous.send("POST", "/token", b"grant_type=x", dict([FORM.split(": ")])).status == 400


def test_a_connection_that_finds_no_room_is_told_to_retry(tmp_path):
    with ThreadServer(tmp_path, Capacity(connections=0)) as server:
        head, body = answer(server, "").split(b"\r\n\r\n")
    assert head.startswith(b"HTTP/1.1 503") and b"retry-after" in head and json.loads(body)["error"] == "overloaded"


def test_too_many_requests_on_one_connection_are_refused_as_that(server):
    assert b"wait on this connection" in answer(server, "GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n" * 30)


def test_idle_connections_make_room_for_callers(tmp_path):
    with ThreadServer(tmp_path, Capacity(connections=5, head_seconds=2 * TIMEOUT)) as server, ExitStack() as stack:
        ada = server.team().agent("bot")
        idle = [stack.enter_context(connect(server)) for _ in range(8)]
        assert ada.post("ping").status == 200
        with suppress(ConnectionError):
            assert idle[0].recv(1) == b""


@pytest.mark.parametrize(
    ("proxies", "believed"),
    [
        ("", "127.0.0.1"),
        ("192.0.2.0/24", "127.0.0.1"),
        ("127.0.0.1", "10.1.1.1"),
        ("127.0.0.1,10.0.0.0/8", "203.0.113.7"),
        ("fly", "203.0.113.9"),
    ],
)
def test_forwarded_addresses_are_believed_only_from_named_proxies(tmp_path, proxies, believed):
    headers = {"X-Forwarded-For": "198.51.100.1, 203.0.113.7, 10.1.1.1", "Fly-Client-IP": "203.0.113.9"}
    with ThreadServer(tmp_path, trusted_proxies=proxies) as server:
        server.app.add_route("/address", lambda request: JSONResponse(request.client.host))
        assert server.anonymous.send("GET", "/address", headers=headers).json() == believed
