import ssl
import time

import pytest

from memhold.auth.oauth.fetching import FetchFailed, is_public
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
