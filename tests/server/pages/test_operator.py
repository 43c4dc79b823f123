import re
from dataclasses import replace

import pytest

from memhold.auth import operator_sessions
from memhold.server import first_start
from memhold.server.monitoring.overview import overview
from memhold.server.pages.templating import environment
from memhold.storage.interface import CopyState
from tests.support.servers import OPERATOR_KEY, ProcessServer
from tests.support.sign_in import PASSWORD, Visitor, join


def test_only_the_operator_key_opens_it_and_no_text_is_shown(own_server):
    team = own_server.team("acme")
    admin, key = join(team, "ada", "admin"), team.agent("ada-cli", "ada", manage=True)
    key.save("zqsecret", namespace="projects/zqplace")
    own_server.operator.api("PATCH", "/tenants/acme", {"max_memories": 1, "max_bytes": 5000})
    assert "acme" not in admin.get("/operator").text
    assert "not the operator key" in admin.submit(key=key.token).text

    visitor = Visitor(own_server.url)
    visitor.get("/operator")
    shown = visitor.submit(key=OPERATOR_KEY)
    assert "Healthy" in shown.text and "acme" in shown.text and "of 1, full" in shown.text and "5.0 kB" in shown.text
    assert "zq" not in shown.html and OPERATOR_KEY not in str(visitor.cookies)
    assert "No tenant fits" in visitor.get("/operator?name=<x>").text
    assert not visitor.signed_in

    admin.cookies["memhold_operator"] = visitor.cookies["memhold_operator"].value
    assert "Tenants (" not in admin.get("/operator").text
    own_server.clock.advance(operator_sessions.SECONDS)
    assert "Tenants (" not in visitor.get("/operator").text
    visitor.submit(key=OPERATOR_KEY)
    assert "Tenants (" not in visitor.submit("/operator/sign-out").text


def test_faults_lag_and_further_pages_are_shown(server):
    teams = [server.team(f"paged-{letter}") for letter in "ab"]
    server.operator.api("PATCH", f"/tenants/{teams[0].name}", {"suspended": True, "max_memories": 9})
    state = overview(server.runtime.services, "paged-", limit=1)
    assert (state.matching, state.next_after) == (2, "paged-a")
    assert [one.tenant.name for one in overview(server.runtime.services, "paged-", "paged-a").tenants] == ["paged-b"]
    ailing = replace(state.tenants[0], memories=None, bytes=None, fault="Damaged", copy=CopyState(90, 1, "No answer"))
    state = replace(
        state, fault="Disk", model_fault="No model", tenants=[ailing], accounts_copy=CopyState(0, 1), longest_lag=90
    )
    values = {"name": "paged-", "after": "a", "version": "1", "on_postgres": False, "calls_waiting": 0, "now": 0}
    html = environment().get_template("pages/operator.html").render(values, state=state, csrf="", iso=str)
    for words in ("Failing", "Keywords only", "90 s behind", "Damaged", "Suspended", "Up to date", "after=paged-a"):
        assert words in html


@pytest.mark.slow
def test_the_first_start_prints_a_link_into_the_console_once(tmp_path):
    with ProcessServer(tmp_path, MEMHOLD_OPERATOR_KEY=None) as server:
        link = re.search(r"http\S+/invitation/\S+", server.log.read_text())[0]
        server.stop(), server.start()
        assert server.log.read_text().count("/invitation/") == 1
        owner = Visitor(server.url)
        owner.get(link)
        assert owner.submit(password=PASSWORD).path == "/" and first_start.OWNER in owner.get("/team").text
        assert Visitor(server.url).get(link).status == 404
