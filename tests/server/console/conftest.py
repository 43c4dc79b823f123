import pytest

from tests.support.sign_in import join


@pytest.fixture
def admin(team):
    """ada's browser. Ask for it before the fixture `ada`, who is then an admin's agent."""
    return join(team, "ada", "admin")


@pytest.fixture
def member(team):
    """ben's browser."""
    return join(team, "ben")
