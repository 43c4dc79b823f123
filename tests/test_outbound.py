import ssl
import threading
import time

import pytest

from memhold.outbound import AddressRefused, FetchFailed, GuardedClient, is_public
from tests.support.https import HttpsHost


@pytest.fixture
def host(tmp_path):
    with HttpsHost(tmp_path) as running:
        running.pages["/client?v=1"] = {"ok": True}
        yield running


def test_only_ordinary_addresses_are_public():
    special = [
        *("0.0.0.0", "10.0.0.1", "100.64.0.1", "127.0.0.2", "169.254.0.1", "172.16.0.1", "192.0.0.9", "192.168.0.1"),
        *("198.18.0.1", "203.0.113.1", "224.0.0.1", "255.255.255.255", "::", "::1", "::ffff:10.0.0.1", "::10.0.0.1"),
        *("64:ff9b::a00:1", "2002:a00:1::", "2001::1", "2001:db8::1", "fd12::1", "fe80::1", "fec0::1", "ff0e::1"),
    ]
    assert list(filter(is_public, special)) == []
    assert is_public("160.79.104.10") and is_public("2607:6bc0::10")


def test_it_connects_to_the_address_that_it_checked(host):
    assert host.fetcher().get(f"{host.url}/client?v=1", 100) == b'{"ok": true}'
    assert host.resolved == ["client.test"]


def test_a_name_for_this_machine_is_refused_without_a_connection(host):
    with pytest.raises(FetchFailed, match="not on the public internet"):
        host.fetcher(permits=is_public).get(f"{host.url}/client?v=1", 100)
    one_of_two = iter([True, False])
    mixed = host.fetcher(resolve=lambda name: ["127.0.0.1"] * 2, permits=lambda address: next(one_of_two))
    with pytest.raises(FetchFailed, match="not on the public internet"):
        mixed.get(f"{host.url}/client?v=1", 100)
    with pytest.raises(FetchFailed, match="not https"):
        host.fetcher().get(f"http://client.test:{host.server_port}/client?v=1", 100)
    assert host.connections == 0


def test_the_certificate_must_be_trusted_and_for_that_name(host):
    with pytest.raises(FetchFailed, match="certificate"):
        host.fetcher(tls=lambda: ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)).get(f"{host.url}/client?v=1", 100)
    with pytest.raises(FetchFailed, match="certificate"):
        host.fetcher().get(f"https://other.test:{host.server_port}/client?v=1", 100)


def test_no_redirect_is_followed_and_the_size_is_capped(host):
    host.pages["/old"] = 302
    with pytest.raises(FetchFailed, match="HTTP 302"):
        host.fetcher().get(f"{host.url}/old", 100)
    assert host.asked == ["/old"]
    with pytest.raises(FetchFailed, match="larger than 5 bytes"):
        host.fetcher().get(f"{host.url}/client?v=1", 5)


def test_a_host_cannot_stretch_the_time_limit(host):
    def without_end(handler):
        handler.send_response(200)
        handler.end_headers()
        while handler.wfile.write(b" "):
            time.sleep(0.02)

    host.pages["/slow"] = without_end
    with pytest.raises(FetchFailed, match="took too long"):
        host.fetcher(seconds=0.3).get(f"{host.url}/slow", 10**6)


def redirect_to(location):
    def page(handler):
        handler.send_response(302)
        handler.send_header("Location", location)
        handler.end_headers()

    return page


def test_a_trusted_host_may_be_private_on_its_listed_port_only(host):
    url = f"{host.url}/client?v=1"
    for listed in ("client.test", f"client.test:{host.server_port}"):
        assert host.fetcher(permits=is_public, trusted_hosts=(listed,)).get(url, 100)
    for listed in ("client.test:1", "test", "127.0.0.1"):
        with pytest.raises(AddressRefused):
            host.fetcher(permits=is_public, trusted_hosts=(listed,)).check_host(url)
    assert host.connections == 2


def test_each_redirect_is_checked_like_the_first_address(host):
    client = host.fetcher(permits=is_public, trusted_hosts=("client.test",))
    host.pages |= {"/near": redirect_to("/client?v=1"), "/loop": redirect_to("/loop")}
    assert client.get(f"{host.url}/near", 100, redirects=1) == b'{"ok": true}'
    with pytest.raises(FetchFailed, match="HTTP 302"):
        client.get(f"{host.url}/loop", 100, redirects=3)
    for elsewhere in (f"https://other.test:{host.server_port}/", f"http://other.test:{host.server_port}/", "//[x"):
        host.pages["/far"], before = redirect_to(elsewhere), host.connections
        with pytest.raises(AddressRefused):
            client.get(f"{host.url}/far", 100, redirects=1)
        assert host.connections == before + 1


@pytest.mark.parametrize("rest", ["@client.test/", "\\@client.test/", "/a b", "/a\r\nb", "/#x", ":99999/", "é/"])
def test_an_ambiguous_url_is_refused_before_it_is_resolved(host, rest):
    with pytest.raises(AddressRefused, match="not a plain"):
        host.fetcher().get(f"https://client.test{rest}", 100)
    assert host.resolved == []


def test_a_post_returns_any_status_and_is_never_redirected(host):
    seen = []
    host.pages["/hook"] = lambda handler: (
        seen.append((handler.body, handler.headers["X-A"])) or redirect_to("/")(handler)
    )
    response = host.fetcher().request("POST", f"{host.url}/hook", {"X-A": "b"}, b"hello", most_bytes=0)
    assert (response.status, seen, host.asked) == (302, [(b"hello", "b")], ["/hook"])


def test_names_that_never_resolve_hold_up_no_other():
    released = threading.Event()

    def resolve(name):
        if name == "slow.test":
            released.wait()
        return ["127.0.0.1"]

    hasty = GuardedClient(resolve=resolve, seconds=0.01)
    try:
        for _ in range(40):
            with pytest.raises(FetchFailed, match="resolved"):
                hasty.check_host("https://slow.test")
        GuardedClient(("quick.test",), resolve).check_host("https://quick.test")
    finally:
        released.set()
