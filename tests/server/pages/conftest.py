import pytest

from tests.support.servers import ThreadServer


@pytest.fixture(scope="package")
def server(tmp_path_factory, _own_home):
    """Not the shared one: these tests move its clock forward, and fail to sign in a great deal."""
    with ThreadServer(tmp_path_factory.mktemp("pages"), trusted_proxies="127.0.0.1") as running:
        running.team()
        yield running
