import pytest

from memhold.auth.context import AccountLimits
from tests.support.servers import ThreadServer


@pytest.fixture(scope="package")
def server(tmp_path_factory, _own_home):
    """Not the shared one: these tests move its clock forward, and fail to sign in a great deal."""
    long_waits = AccountLimits(first_wait_seconds=300)  # so that none runs out on a busy machine
    with ThreadServer(
        tmp_path_factory.mktemp("pages"), trusted_proxies="127.0.0.1", account_limits=long_waits
    ) as running:
        running.team()
        yield running
