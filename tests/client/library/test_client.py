import asyncio
import inspect
import subprocess
import sys
from datetime import UTC, datetime
from typing import get_args, get_type_hints

import pytest

import memhold
from memhold import AsyncClient, Client
from memhold.client.library.methods import Methods, sent
from memhold.client.login import log_in
from memhold.server.tools.catalog import all_tools
from tests.support.sign_in import join


class Awaited:
    """An `AsyncClient` behind the methods of a `Client`, so that each test runs on both."""

    def __init__(self, client, runner):
        self._client, self._runner = client, runner

    def __getattr__(self, name):
        async def collected(items):
            return [item async for item in items]

        def method(*arguments, **options):
            result = getattr(self._client, name)(*arguments, **options)
            if isinstance(result, AsyncClient):
                return Awaited(result, self._runner)
            return self._runner.run(collected(result) if inspect.isasyncgen(result) else result)

        return method


@pytest.fixture(params=["blocking", "async"])
def client(request, server, team):
    token = team.agent("support").token
    with asyncio.Runner() as runner:
        made = (
            Client(server.url, token)
            if request.param == "blocking"
            else Awaited(AsyncClient(server.url, token), runner)
        )
        yield made
        made.close()


def test_each_tool_has_a_method_with_its_arguments():
    """A new argument of a tool also goes into client/library/options.py or methods.py."""
    for name, tool in all_tools().items():
        if name not in ("search", "fetch"):  # ChatGPT's names for two of the others
            assert isinstance(vars(Methods)[name.removeprefix("memory_")], sent)
            hints = get_type_hints(getattr(Methods, name.removeprefix("memory_")))
            options = get_type_hints(get_args(hints.pop("options"))[0]) if "options" in hints else {}
            assert {*hints, *options} - {"return"} == set(tool.arguments.model_fields), name


def test_importing_the_package_imports_no_client():
    code = "import sys, memhold; print([name for name in sys.modules if name.startswith(('memhold.', 'pydantic'))])"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"


def test_every_method_returns_its_typed_reply(client):
    when = datetime(2025, 3, 1, tzinfo=UTC)
    first = client.save("We deploy on Tuesdays", metadata={"region": "north", "rank": 1}, occurred_at=when).id
    second = client.profile_update("Short answers, please").id
    assert client.search("deploy", metadata={"rank": {"$lt": 5}}).results[0].metadata["region"] == "north"
    assert client.get(first).occurred_at.startswith("2025-03-01")
    assert client.update(first, tags=["ops"], expected_revision=1).revision == 2
    assert client.timeline(tags=["ops"]).total == 1
    assert client.pin(first).pinned and client.feedback(first, "helpful").verdict == "helpful"
    assert client.link(first, second).status == "linked" and client.related(first).results[0].id == second
    assert "Short answers" in client.context().text and client.profile_get().preferences[0].id == second
    assert client.check_contradictions().conflicts == client.check_contradictions(first).conflicts == []
    assert client.team_board("notice", text="Freeze", namespace="shared").status == "posted"
    assert client.review().proposals == [] and client.review("offer", id=first, namespace="shared").status == "proposed"
    assert client.sweep().dry_run and client.rebuild().as_json()
    assert client.forget(second).status == "forgotten" and client.status().total == 1
    assert client.call("fetch", id=str(first))["text"]


def test_refusals_are_typed(client, server):
    memory_id = client.save("one").id
    for kind, call in [
        (memhold.NotFound, lambda: client.get(999)),
        (memhold.Invalid, lambda: client.save("x", colour="red")),
        (memhold.Invalid, lambda: client.save("x", metadata={"n": float("nan")})),
        (memhold.Invalid, lambda: client.erase_all()),
        (memhold.Forbidden, lambda: client.save("x", namespace="users/someone")),
        (memhold.TooLarge, lambda: client.save("x" * 300_000)),
        (memhold.Unauthenticated, lambda: Client(server.url, "mhk_unknown").status()),
        (memhold.Invalid, lambda: Client(server.url, "")),
    ]:
        with pytest.raises(kind):
            call()
    with pytest.raises(memhold.Conflict) as raised:
        client.update(memory_id, content="two", expected_revision=7)
    assert raised.value.facts["current_revision"] == 1


def test_batches_and_pages(client):
    outcomes = client.save_many(["one", {"content": ""}, *({"content": f"note {n}", "tags": ["n"]} for n in range(4))])
    assert isinstance(outcomes.pop(1), memhold.Invalid)
    ids = [saved.id for saved in outcomes]
    assert [memory.id for memory in client.iter_timeline(tags=["n"], limit=3)] == ids[:0:-1]
    assert [memory.id for memory in client.export()] == ids
    found, missing = client.get_many([ids[0], 999])
    assert found.content == "one" and isinstance(missing, memhold.NotFound)


def test_an_end_user_has_the_same_methods(client, server):
    alice, other = client.for_user("auth0|AbC"), client.for_user("auth0|abc")
    memory_id = alice.save("Allergic to nuts").id
    assert other.search("nuts").results == client.search("nuts").results == []
    with Client(server.url, alice.mint_token(expires_in=60).token) as handed_on:
        assert handed_on.search("nuts").results[0].id == memory_id
        with pytest.raises(memhold.Unauthenticated):
            handed_on.for_user("auth0|abc").status()
    assert [memory.content for memory in alice.export()] == ["Allergic to nuts"]
    assert (other.erase_all().erased, alice.erase_all().erased, alice.status().total) == (0, 1, 0)
    with pytest.raises(TypeError):
        client.for_user(None)
    with pytest.raises(memhold.Invalid, match="already"):
        alice.for_user("bob")


def test_without_arguments_it_uses_the_variables(server, ada, monkeypatch):
    monkeypatch.setenv("MEMHOLD_URL", f"{server.url}/mcp")
    with pytest.raises(memhold.Unauthenticated, match="MEMHOLD_TOKEN"):
        Client()
    monkeypatch.setenv("MEMHOLD_TOKEN", ada.token)
    with Client() as client:
        assert client.status().user == "ada" and ada.token not in repr(client.connection)


def test_a_saved_login_is_renewed_and_mints_no_token(own_server, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    browser = join(own_server.team(), "ada")
    log_in(own_server.url, lambda link, code: (browser.get(link), browser.submit(decision="approve")))
    with Client() as client:
        own_server.clock.advance(7200)
        assert client.for_user("alice").save("Likes tea").status == "saved"
        with pytest.raises(memhold.Forbidden, match="Only a key"):
            client.for_user("alice").mint_token()
