import secrets

import pytest

from tests.support.replicas import Site, new_tenant
from tests.support.s3 import FaultyProxy, MemoryObjects, S3Server
from tests.support.servers import MovableClock


@pytest.fixture(scope="session")
def s3():
    with S3Server() as server:
        yield server


@pytest.fixture
def proxy(s3):
    with FaultyProxy(s3) as running:
        yield running


@pytest.fixture
def site(request, tmp_path):
    """Its bucket is in memory, and also on a real S3 server for a test under `both_buckets`."""
    clock = MovableClock()
    real = getattr(request, "param", "memory") == "s3"
    objects = request.getfixturevalue("s3").objects(secrets.token_hex(6)) if real else MemoryObjects(clock)
    site = Site(tmp_path, objects, clock)
    yield site
    site.close()


@pytest.fixture
def store(site):
    return site.start()


@pytest.fixture
def tenant(store):
    return new_tenant(store)
