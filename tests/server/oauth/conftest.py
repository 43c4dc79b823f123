import pytest

from tests.support.https import HttpsHost
from tests.support.oauth import Connector
from tests.support.servers import ThreadServer
from tests.support.sign_in import join


@pytest.fixture(scope="package")
def host(tmp_path_factory):
    with HttpsHost(tmp_path_factory.mktemp("host")) as running:
        yield running


@pytest.fixture(scope="package")
def server(tmp_path_factory, _own_home, host):
    """Not the shared one: these tests move its clock forward and rotate its keys, and it fetches only from `host`."""
    with ThreadServer(tmp_path_factory.mktemp("oauth"), outbound=host.fetcher()) as running:
        yield running


@pytest.fixture
def visitor(team):
    return join(team, "ada")


@pytest.fixture
def connector(server):
    return Connector(server)


@pytest.fixture
def tokens(connector, visitor):
    return connector.connect(visitor)


@pytest.fixture
def publish(server, host):
    """Puts a metadata document on the host, and returns a client whose id is its address."""

    def publish(callback="https://notebook.example/in", **changes):
        path = f"/client-{len(host.pages)}.json"
        host.pages[path] = {"client_id": host.url + path, "client_name": "Notebook", "redirect_uris": [callback]}
        host.pages[path] |= changes
        connector = Connector(server, host.url + path, callback)
        connector.path = path
        return connector

    return publish
