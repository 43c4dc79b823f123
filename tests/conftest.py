import gc
import json
import os
import sys

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from memhold.cli.main import cli as root_command
from memhold.server import tuning
from tests.support.model import open_shared
from tests.support.servers import MODEL_DIR, Backend, ThreadServer, clean_environment

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
# A longer hunt, with new cases each time: pytest --hypothesis-profile thorough [--hypothesis-seed N]
settings.register_profile("thorough", settings.get_profile("seeded"), max_examples=600, derandomize=False)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--postgres", action="store_true", help="give every server a fresh PostgreSQL database")


def pytest_configure(config):
    tuning.before_imports()  # in time for the workers of xdist, which inherit its variables
    config.addinivalue_line("markers", "sqlite: is about the data folder or the bucket, so --postgres leaves it out")
    Backend.postgres = config.getoption("--postgres")


def pytest_xdist_auto_num_workers():
    """One more than there are cores, since a test often waits for a server."""
    return os.cpu_count() + 1


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """What collecting imports stays to the end, so the garbage collector need never look at it."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


def pytest_collection_modifyitems(config, items):
    if Backend.postgres:
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("sqlite")])
        items[:] = [item for item in items if not item.get_closest_marker("sqlite")]


def pytest_unconfigure():
    if postgres := sys.modules.get("tests.support.postgres"):
        postgres.stop_shared()


@pytest.fixture(scope="session", autouse=True)
def _own_home(tmp_path_factory):
    """No test sees the settings or files of the person who runs it."""
    environment = clean_environment(tmp_path_factory.mktemp("home"), MEMHOLD_MODEL_DIR=MODEL_DIR)
    os.environ.clear()
    os.environ.update(environment)


@pytest.fixture(scope="session", autouse=True)
def _shared_model():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("memhold.engine.models.model.open_model", open_shared)
        yield


@pytest.fixture(autouse=True)
def _no_backlog():
    """A shared server would go on embedding one test's large memories for minutes, and slow the tests after it."""
    earlier = {server: len(server.teams) for server in ThreadServer.running.values()}
    yield
    for server in earlier.keys() & ThreadServer.running.values():
        for team in server.teams[earlier[server] :]:
            server.delete_if_backlogged(team)


@pytest.fixture(scope="session")
def server(tmp_path_factory, _own_home):
    """Shared, so keep to a `team` of your own, and leave its clock alone."""
    with ThreadServer(tmp_path_factory.mktemp("server")) as running:
        assert running.runtime.services.search.await_idle(300)  # or the first test may find it degraded
        yield running


@pytest.fixture
def own_server(tmp_path):
    """For a test that moves the clock, restarts the server or looks at its files."""
    with ThreadServer(tmp_path) as running:
        running.runtime.services.search.embedder.ready_model()
        yield running


@pytest.fixture
def team(server):
    return server.team()


@pytest.fixture
def ada(team):
    return team.agent("ada-code", "ada")


@pytest.fixture
def ben(team):
    return team.agent("ben-code", "ben")


class Cli:
    """Runs commands in this process, as an `Agent`, or with no configuration if that is None."""

    def run(self, agent, *arguments, stdin=None, **variables):
        if agent:
            variables = {"MEMHOLD_URL": agent.client.url, "MEMHOLD_TOKEN": agent.token, **variables}
        environment = {name: str(value) for name, value in variables.items()}
        words = list(map(str, arguments))
        return CliRunner().invoke(root_command, words, input=stdin, env=environment, catch_exceptions=False)

    def text(self, agent, *arguments, **options):
        done = self.run(agent, *arguments, **options)
        assert done.exit_code == 0, done.output
        return done.stdout

    def json(self, agent, *arguments, **options):
        return json.loads(self.text(agent, *arguments, "--json", **options))

    def fails(self, agent, *arguments, **options):
        done = self.run(agent, *arguments, **options)
        assert done.exit_code != 0, done.output
        return done.output


@pytest.fixture
def cli():
    return Cli()
