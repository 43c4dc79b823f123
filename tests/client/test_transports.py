import base64
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from memhold.client.http import Client, Unreachable
from memhold.client.transports import proxy_for, through_httpx, through_urllib
from tests.support.servers import free_port

pytestmark = pytest.mark.parametrize("transport", [through_httpx, through_urllib])


@pytest.fixture
def listener(monkeypatch):
    """Stands for a server or a proxy, and notes each request. It opens no tunnel, and redirects everything else."""
    for name in ("http_proxy", "https_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            server.seen.append((self.command, self.path, self.headers))
            self.send_response(403 if self.command == "CONNECT" else 307)
            self.send_header("Location", "/elsewhere")
            self.send_header("Content-Length", "0")
            self.end_headers()

        do_GET = do_CONNECT = answer

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.address = [], f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_https_is_tunnelled_through_the_proxy_which_never_sees_the_key(listener, monkeypatch, transport):
    monkeypatch.setenv("HTTPS_PROXY", f"http://ada:pass@{listener.address}")
    with pytest.raises(Unreachable, match=r"403.*HTTPS_PROXY"):
        Client("https://memory.invalid", "key", 10, transport).request("GET", "/whoami")
    ((method, path, headers),) = listener.seen
    assert (method, path, headers["Authorization"]) == ("CONNECT", "memory.invalid:443", None)
    assert headers["Proxy-Authorization"] == f"Basic {base64.b64encode(b'ada:pass').decode()}"


def test_this_machine_and_listed_hosts_bypass_the_proxy(listener, monkeypatch, transport):
    monkeypatch.setenv("HTTP_PROXY", f"127.0.0.1:{free_port()}")
    monkeypatch.setenv("NO_PROXY", ".corp.invalid")
    assert Client(f"http://{listener.address}", None, 10, transport).send("GET", "/health").status == 307
    assert proxy_for("http://memory.corp.invalid") is None
    assert proxy_for("http://memory.invalid").startswith("http://127.0.0.1:")


def test_a_socks_proxy_is_refused_by_name(listener, monkeypatch, transport):
    monkeypatch.setenv("HTTPS_PROXY", f"socks5://{listener.address}")
    with pytest.raises(Unreachable, match="HTTPS_PROXY must name an HTTP proxy"):
        Client("https://memory.invalid", None, 10, transport).send("GET", "/health")


def test_no_redirect_is_followed_and_dots_in_a_path_are_not_resolved(listener, transport):
    with pytest.raises(Unreachable, match="pointing to /elsewhere"):
        Client(f"http://{listener.address}", "key", 10, transport).request("GET", "/users/..")
    assert [path.replace("%2E", ".") for _, path, _ in listener.seen] == ["/api/v1/users/.."]


def test_a_refused_connection_keeps_its_cause(transport):
    with pytest.raises(Unreachable, match="memhold serve") as raised:
        Client(f"http://127.0.0.1:{free_port()}", None, 10, transport).send("GET", "/health")
    assert isinstance(raised.value.__cause__, ConnectionRefusedError)


def test_a_stream_that_is_cut_short_is_an_error(transport):
    def answer():
        with server.accept()[0] as connection:
            connection.recv(65536)
            connection.sendall(b'HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n8\r\n{"a":1}\n\r\n')

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=answer, daemon=True).start()
        with pytest.raises(Unreachable):
            list(Client(f"http://127.0.0.1:{server.getsockname()[1]}", None, 10, transport).stream("GET", "/export"))
