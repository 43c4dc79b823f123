import pytest

from tests.support.oauth import Connector
from tests.support.servers import ThreadServer
from tests.support.sign_in import join


@pytest.fixture(scope="package")
def server(tmp_path_factory, _own_home):
    """Not the shared one: these tests move its clock forward, and rotate its keys."""
    with ThreadServer(tmp_path_factory.mktemp("oauth")) as running:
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
