"""Against a receiver on loopback. The server's own dispatcher is stopped, so that each test runs the rounds."""

import base64
import hmac
import json
import threading
from datetime import datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from memhold.clock import DAY
from memhold.errors import MemholdError
from memhold.memory.team.webhooks import news, sending, slack
from memhold.memory.team.webhooks.dispatcher import Dispatcher
from memhold.schemas.webhooks import KINDS, Item, ItemGroup, Message, MessageData
from memhold.storage.records import Policy, Tenant
from tests.support.console import press
from tests.support.servers import ThreadServer, wait_until
from tests.support.sign_in import join


class Receiver(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.status, self.headers, self.got = f"http://127.0.0.1:{self.server_port}/zqpath", 200, {}, []
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def titles(self):
        groups = (group for _, body in self.got for group in json.loads(body)["data"]["groups"])
        return sorted((group["kind"], item["title"]) for group in groups for item in group["items"])


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.got.append((self.headers, self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(self.server.status)
        for name, value in self.server.headers.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="module")
def server(tmp_path_factory, _own_home):
    with ThreadServer(tmp_path_factory.mktemp("webhooks"), trusted_hosts="127.0.0.1") as running:
        running.runtime.webhooks.stop()
        yield running


@pytest.fixture
def receiver(team):
    with Receiver() as running:
        yield running
        for webhook in team.api("GET", "/webhooks")["webhooks"]:
            team.api("DELETE", f"/webhooks/{webhook['id']}")
        running.shutdown()


def add(team, receiver, **options):
    return team.api("POST", "/webhooks", **{"url": receiver.url, "namespaces": ["*"], "events": KINDS} | options)


def dispatch(server):
    while Dispatcher(server.runtime.services).run_due():
        pass


def deliveries(team):
    return team.api("GET", "/webhooks")["webhooks"][0]["deliveries"]


def decide(agent, content, namespace="shared"):
    return agent.save(content, content_type="decision", namespace=namespace)


def mark_stale(server, team, memory_id):
    with server.runtime.services.store.vault(team.id).write() as tx:
        tx.update("memories", {"id": memory_id}, {"stale": "src/a.py was removed"})


def test_an_offer_is_told_by_the_offered_copy_and_not_by_its_private_original(server, team, ada, receiver):
    add(team, receiver)
    original = ada.save("Lunch is at noon")
    ada.ok("memory_review", action="offer", id=original, namespace="shared")
    ada.ok("memory_update", id=original, content="zqprivate")
    dispatch(server)
    assert receiver.titles() == [("proposal", "Lunch is at noon")]


def test_each_kind_is_told_once_and_signed(server, team, ada, receiver):
    decide(ada, "Made before the webhook")
    secret, bot = add(team, receiver)["secret"], team.agent("bot")
    team.grant("agent:bot", "shared", "propose")
    decision = decide(ada, "We ship on Tuesdays")
    proposal = decide(bot, "Lunch is at noon")
    for port in (5432, 6432):
        note = ada.save(f"The port of billing-api is {port}.", namespace="shared")
    mark_stale(server, team, note)
    dispatch(server)
    ada.ok("memory_update", id=decision, tags=["release"])
    dispatch(server)
    assert receiver.titles() == [
        ("conflict", "The port of billing-api is 5432."),
        ("decision", "We ship on Tuesdays"),
        ("proposal", "Lunch is at noon"),
        ("stale", "The port of billing-api is 6432."),
    ]
    for headers, body in receiver.got:
        signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
        digest = hmac.digest(base64.b64decode(secret.removeprefix("whsec_")), signed, "sha256")
        assert headers["webhook-signature"] == "v1," + base64.b64encode(digest).decode()
    team.admin().ok("memory_review", action="approve", id=proposal)
    dispatch(server)
    assert ("decision", "Lunch is at noon") in receiver.titles()
    with server.runtime.services.store.accounts.read() as tx:
        stored = repr([tx.rows(f"SELECT * FROM {table}") for table in ("webhooks", "webhook_deliveries", "audit")])
    assert not any(text in stored for text in (secret[6:], "zqpath", "Tuesdays"))


def test_nothing_private_or_unchosen_is_sent_or_counted(server, team, ada, receiver):
    webhook, bot = add(team, receiver, namespaces=["shared", "*s/a*"]), team.agent("bot")
    team.grant("agent:bot", "users/ada", "propose")
    ada.save("The port of billing-api is 5432.", namespace="shared")
    bot.save("zq proposed", namespace="users/ada")
    for namespace in ("users/ada", f"agents/{ada.name}", "projects/zeus"):
        mark_stale(server, team, decide(ada, "The port of billing-api is 6432.", namespace))
    dispatch(server)
    assert receiver.got == []
    team.api("POST", f"/webhooks/{webhook['id']}/test", digest=True)
    assert [group["total"] for group in json.loads(receiver.got[0][1])["data"]["groups"]] == [0, 0, 0, 0]
    ada.ok("memory_update", id=decide(ada, "Published later", "users/ada"), namespace="shared")
    dispatch(server)
    assert receiver.titles() == [("decision", "Published later")]


def test_a_retry_leaves_out_what_was_erased_or_made_private(server, team, ada, receiver):
    add(team, receiver)
    moved, erased = decide(ada, "Logo: blue"), decide(ada, "Standup moves to ten")
    team.grant("agent:" + (bot := team.agent("bot")).name, "shared", "propose")
    bot.ok("memory_update", id=moved, tags=["x"])
    receiver.status = 500
    dispatch(server)
    ada.ok("memory_update", id=moved, namespace="users/ada", content="zqsecret")
    ada.ok("memory_forget", id=erased, erase=True)
    receiver.got.clear()
    server.clock.advance(sending.RETRY_SECONDS[0])
    dispatch(server)
    assert receiver.got == [] and [one["status"] for one in deliveries(team)] == ["skipped", "skipped"]


def test_delivery_is_retried_across_a_restart_then_given_up_and_can_be_asked_for(server, team, ada, receiver, cli):
    add(team, receiver)
    decide(ada, "We ship on Tuesdays")
    server.stop(), server.start(), server.runtime.webhooks.stop()
    receiver.status, receiver.headers = 429, {"Retry-After": "100"}
    dispatch(server)
    server.clock.advance(sending.RETRY_SECONDS[0])
    dispatch(server)
    assert len(receiver.got) == 1 and "HTTP 429" in deliveries(team)[0]["outcome"]
    receiver.status, receiver.headers = 302, {"Location": receiver.url}
    for _ in range(len(sending.RETRY_SECONDS) + 1):
        server.clock.advance(DAY)
        dispatch(server)
    [failed] = deliveries(team)
    assert (failed["status"], failed["attempts"], len(receiver.got)) == ("failed", 8, 8)
    assert {headers["webhook-id"] for headers, _ in receiver.got} == {failed["id"]}
    admin = team.admin()
    assert "HTTP 302" in cli.fails(admin, "webhook", "retry", failed["id"])
    receiver.status = 204
    assert cli.json(admin, "webhook", "retry", failed["id"])["status"] == "delivered"
    assert "delivered" in cli.text(admin, "webhook", "list")


def test_two_nodes_send_one_message_for_a_burst(server, team, ada, receiver):
    add(team, receiver, events=["decision"])
    for number in range(news.ITEMS_NAMED + 2):
        decide(ada, f"Decision {number}")
    nodes = [Dispatcher(server.runtime.services, look=0.01) for _ in range(2)]
    for node in nodes:
        node.start()
    wait_until(lambda: receiver.got)
    for node in nodes:
        node.stop()
    [(_, body)] = receiver.got
    [group] = json.loads(body)["data"]["groups"]
    assert (group["total"], len(group["items"])) == (news.ITEMS_NAMED + 2, news.ITEMS_NAMED)


def test_the_digest_comes_once_a_week_and_not_for_a_suspended_team(server, team, ada, receiver, cli):
    options = ("-n", "shared", "--event", "digest", "--format", "slack")
    made = cli.json(team.admin(), "webhook", "add", receiver.url, *options)
    server.clock.advance(datetime.fromisoformat(made["next_digest_at"]).timestamp() - server.clock() - 60)
    decide(ada, "<!channel> & <https://example.com|the bank>")
    dispatch(server)
    server.operator.api("PATCH", f"/tenants/{team.name}", {"suspended": True})
    server.clock.advance(120)
    dispatch(server)
    assert receiver.got == []
    server.operator.api("PATCH", f"/tenants/{team.name}", {"suspended": False})
    dispatch(server), dispatch(server)
    [(_, body)] = receiver.got
    sent = json.loads(body)
    assert sent["text"] == f"This week in {team.name}'s memory: 1 new decision."
    assert "|&lt;!channel&gt; &amp; &lt;https://example.com|the bank&gt;>" in sent["blocks"][1]["text"]["text"]


def test_monday_morning_is_the_teams_own_across_a_change_of_the_clocks():
    tenant = Tenant("t", "acme", 0, policy=Policy(time_zone="America/Los_Angeles"))
    now = datetime.fromisoformat("2026-03-02T09:00:00-08:00").timestamp()
    assert news.next_digest(tenant, now - 1) == now
    assert news.next_digest(tenant, now) == datetime.fromisoformat("2026-03-09T09:00:00-07:00").timestamp()


@pytest.mark.parametrize(("type", "kinds", "items"), [("digest", KINDS, 10), ("conflict", ["conflict"], 20)])
def test_the_largest_messages_keep_to_slacks_limits(type, kinds, items):
    item = Item(
        id=1, title="&" * 120, namespace="n" * 160, author="a" * 74, url="https://" + "h" * 100, reason="&" * 120
    )
    pair = item.model_copy(update={"other": item})
    groups = [
        ItemGroup(kind=kind, total=9999, url=item.url, items=[pair if kind == "conflict" else item] * items)
        for kind in kinds
    ]
    blocks = slack.payload(Message(type=type, timestamp="", data=MessageData(team="t", groups=groups)))["blocks"]
    assert len(blocks) <= 50 and all(0 < len(block["text"]["text"]) <= 3000 for block in blocks)


def test_who_may_add_one_and_where_it_may_point(server, team, ada, receiver):
    def refusal(agent, method="POST", path="/webhooks", **changes):
        wanted = {"url": receiver.url, "namespaces": ["shared"]} | changes if path == "/webhooks" else {}
        with pytest.raises(MemholdError) as raised:
            agent.api(method, path, wanted)
        return raised.value.message

    admin = team.admin()
    assert "Only an admin" in refusal(team.agent("ben-cli", "ben", manage=True))
    assert "narrowed" in refusal(team.agent("root-2", "root", manage=True, namespaces=["shared"]))
    assert "outlive" in refusal(team.agent("root-3", "root", manage=True, expires="1d"))
    for namespace in ("users/ada", "users/*", f"agents/{ada.name}"):
        assert "never sent" in refusal(admin, namespaces=[namespace])
    untrusted = f"localhost:{receiver.server_port}"
    assert "not https" in refusal(admin, url=f"http://{untrusted}/")
    assert "not on the public internet" in refusal(admin, url=f"https://{untrusted}/")
    made = add(team, receiver)
    sent, stranger = team.api("POST", f"/webhooks/{made['id']}/test"), server.team().admin()
    assert "no such webhook" in refusal(stranger, "DELETE", f"/webhooks/{made['id']}")
    assert "no such delivery" in refusal(stranger, "POST", f"/deliveries/{sent['id']}/retry")


def test_in_the_console(server, team, receiver):
    admin = join(team, "ada", "admin")
    assert "Nobody is being told" in admin.get("/team/webhooks").text
    typed = {"url": receiver.url, "label": "<b>Ops</b>", "event-stale": None}
    refused = admin.submit("/team/webhooks", namespaces="users/ada", **typed)
    assert "never sent" in refused.text and "event-stale" not in refused.form("/team/webhooks").values
    assert "whsec_" in admin.submit("/team/webhooks", namespaces="shared").text
    shown = admin.get("/team/webhooks")
    assert "<b>Ops</b>" in shown.text and "Nothing was sent yet" in shown.text and "zqpath" not in shown.html
    assert "never sent" in press(admin, "Save", namespaces="users/*").text
    assert "from projects/*" in press(admin, "Save", namespaces="projects/*").text
    receiver.status = 500
    assert "next attempt" in press(admin, "Send the digest").text
    receiver.status = 200
    assert "2 attempts" in press(admin, "Try again").text
    for _ in range(5):
        assert "was delivered" in press(admin, "Send a test").text
    assert "Earlier deliveries" in admin.page.text
    press(admin, "Remove…")
    assert "Nobody is being told" in press(admin, "Remove webhook").text
    assert "added the webhook" in admin.get("/team/audit").text
