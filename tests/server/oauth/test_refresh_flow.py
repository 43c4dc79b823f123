"""Refresh tokens (RFC 9700 §4.14), and every way in which a grant ends."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from memhold.clock import DAY
from tests.support.oauth import Connector, granted, refused
from tests.support.sign_in import join

ENDED = (400, "invalid_grant")


def test_a_refresh_rotates_the_token(connector, tokens):
    renewed = granted(connector.refresh(tokens))
    assert renewed["refresh_token"] != tokens["refresh_token"]
    assert connector.works(renewed) and connector.works(tokens)


def test_parallel_refreshes_get_the_same_successor(connector, tokens):
    with ThreadPoolExecutor(8) as pool:
        answers = list(map(granted, pool.map(connector.refresh, [tokens] * 8)))
    assert len({answer["refresh_token"] for answer in answers}) == 1
    assert all(map(connector.works, answers))


def test_a_duplicate_minutes_late_gets_the_newest_token(server, connector, tokens):
    third = granted(connector.refresh(granted(connector.refresh(tokens))))
    server.clock.advance(480)
    assert granted(connector.refresh(tokens))["refresh_token"] == third["refresh_token"]


def test_reuse_after_the_window_ends_the_grant_however_often_it_was_repeated(server, connector, tokens):
    granted(connector.refresh(tokens))
    server.clock.advance(400)
    newest = granted(connector.refresh(granted(connector.refresh(tokens))))
    server.clock.advance(201)
    assert refused(connector.refresh(tokens)) == ENDED
    assert refused(connector.refresh(newest)) == ENDED
    assert not connector.works(newest)


def test_a_refused_refresh_uses_nothing_up(server, connector, tokens):
    assert refused(connector.refresh(tokens, resource="https://other.example/mcp")) == (400, "invalid_target")
    assert refused(connector.refresh(tokens, client_id=Connector(server).id)) == ENDED
    server.clock.advance(601)
    assert connector.works(granted(connector.refresh(tokens)))


def test_a_token_yields_no_other(connector, tokens):
    family, generation, proof = tokens["refresh_token"].split(".")
    for forged in (f"{family}.2.{proof}", f"{family}.0{generation}.{proof}", family, tokens["access_token"]):
        assert refused(connector.refresh({"refresh_token": forged})) == ENDED
    assert connector.works(tokens)


def test_scope_narrows_a_refresh_and_never_widens_it(visitor, connector, tokens):
    reading = granted(connector.refresh(tokens, scope="memory:read offline_access"))
    assert "read-only" in connector.agent(reading).refused("memory_save", content="x")
    assert granted(connector.refresh(reading))["scope"] == "memory:read memory:write"
    narrow = connector.connect(visitor, {"access": "read"})
    assert granted(connector.refresh(narrow, scope="memory:read memory:write manage"))["scope"] == "memory:read"


def test_a_grant_lasts_while_it_is_used_and_lapses_when_idle(server, team, connector, tokens):
    for _ in range(2):
        server.clock.advance(80 * DAY)
        tokens = granted(connector.refresh(tokens))
    server.clock.advance(91 * DAY)
    assert refused(connector.refresh(tokens)) == ENDED
    Connector(server).connect(join(team, "ben"))
    assert [key["status"] for key in team.api("GET", "/keys", include_ended=True)["keys"]] == ["expired", "active"]


def test_revoking_either_token_ends_the_grant(server, visitor, connector):
    for kind in ("access_token", "refresh_token"):
        tokens = connector.connect(visitor)
        assert refused(Connector(server).post("/revoke", token=tokens[kind])) == ENDED
        assert connector.works(tokens)
        for _ in range(2):
            assert connector.post("/revoke", token=tokens[kind], token_type_hint="refresh_token").status == 200
        assert not connector.works(tokens)
        assert refused(connector.refresh(tokens)) == ENDED
    assert connector.post("/revoke", token="never issued").status == 200


def test_a_person_lists_and_revokes_their_own_grants(team, connector, tokens):
    ada, ben = team.agent("ada-cli", "ada", manage=True), team.agent("ben-cli", "ben", manage=True)
    [grant] = [key for key in ada.api("GET", "/keys")["keys"] if key["kind"] == "oauth"]
    assert (grant["label"], grant["agent"], grant["expires_at"]) == ("Notebook", "ada-notebook", None)
    assert ben.client.send("DELETE", f"/api/v1/keys/{grant['id']}").status == 404
    ada.api("DELETE", f"/keys/{grant['id']}")
    assert not connector.works(tokens)
    assert refused(connector.refresh(tokens)) == ENDED


def test_removing_a_person_ends_every_key_grant_code_and_session(team, visitor, connector, tokens):
    key, code = team.agent("ada-script", "ada"), connector.code(visitor)
    team.api("DELETE", "/users/ada")
    join(team, "ada")
    assert not connector.works(tokens) and not connector.works({"access_token": key.token})
    assert refused(connector.refresh(tokens)) == refused(connector.exchange(code)) == ENDED
    assert not visitor.signed_in


def test_a_suspension_keeps_the_grant_for_afterwards(server, team, connector, tokens):
    server.operator.api("PATCH", f"/tenants/{team.name}", {"suspended": True})
    assert refused(connector.refresh(tokens)) == (503, "temporarily_unavailable")
    assert connector.agent(tokens).post("tools/list").status == 403
    server.operator.api("PATCH", f"/tenants/{team.name}", {"suspended": False})
    assert connector.works(granted(connector.refresh(tokens)))


@pytest.mark.sqlite
def test_everything_outlasts_a_restart_and_no_secret_is_stored(own_server):
    visitor = join(team := own_server.team(), "ada")
    connector = Connector(own_server, token_endpoint_auth_method="client_secret_post")
    tokens, code = connector.connect(visitor), connector.code(visitor)
    successor = granted(connector.refresh(tokens))["refresh_token"]
    link = team.api("POST", "/users/ben/invitation")["path"]
    own_server.stop()

    stored = b"".join(path.read_bytes() for path in own_server.data.rglob("*") if path.is_file())
    family, _, proof = successor.split(".")
    cookies = [morsel.value for morsel in visitor.cookies.values()]
    for secret in (family, proof, code, connector.secret, link.rpartition("/")[2], "green kettles", *cookies):
        assert secret.encode() not in stored
    assert connector.id.encode() in stored

    own_server.start()
    assert connector.works(tokens) and visitor.signed_in and visitor.get(link).status == 200
    assert granted(connector.refresh(tokens))["refresh_token"] == successor
    assert connector.works(granted(connector.exchange(code)))


@pytest.mark.sqlite
def test_a_restore_that_missed_the_last_rotations_signs_nobody_out(own_server, tmp_path):
    connector = Connector(own_server)
    first = connector.connect(join(own_server.team(), "ada"))
    own_server.stop()
    shutil.copytree(own_server.data, tmp_path / "copy")
    own_server.start()
    third = granted(connector.refresh(granted(connector.refresh(first))))
    own_server.stop()
    own_server.data = tmp_path / "copy"
    own_server.start()
    assert connector.works(granted(connector.refresh(third)))
    assert refused(connector.refresh(first)) == ENDED
