"""One team's day, through every tool, route and `--json` command of release 0.1.0.

It knows only the public interface, so it runs with any release's command line against any release's server. As a
script, it prints the replies of one part:  python scenario.py PART URL OPERATOR_KEY
"""

import json
import sys
import tempfile
import time
from contextlib import chdir
from datetime import UTC, datetime
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import ProxyHandler, Request, build_opener

from click.testing import CliRunner

from memhold.cli.main import cli

LONG_AGO = "2020-03-01T10:00:00Z"
EXPORT_JOB = "The nightly export job writes the invoices to the archive bucket in Frankfurt"


class Recorder:
    """Keeps each reply under the name of its tool, route or command. `token` says who calls."""

    def __init__(self, url, operator_key):
        self.url, self.operator_key, self.token = url, operator_key, operator_key
        self.replies = {}

    def keep(self, name, reply):
        self.replies.setdefault(name, []).append(reply)
        return reply

    def send(self, method, path, arguments):
        headers = {
            "Authorization": f"Bearer {self.token}",
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
            "MCP-Protocol-Version": "2025-11-25",
        }
        if method in ("GET", "DELETE"):
            request = Request(f"{self.url}{path}?{urlencode(arguments, True)}", None, headers, method=method)
        else:
            request = Request(self.url + path, json.dumps(arguments).encode(), headers, method=method)
        try:
            response = build_opener(ProxyHandler({})).open(request, timeout=120)
        except HTTPError as refusal:
            response = refusal
        with response:
            if "jsonl" not in response.headers["Content-Type"]:
                return response.status, json.load(response)
            return response.status, [line for line in map(json.loads, response) if "progress" not in line]

    def api(self, route, /, **arguments):
        method, path = route.split()
        rest = {name: value for name, value in arguments.items() if f"{{{name}}}" not in path}
        status, reply = self.send(method, "/api/v1" + path.format(**arguments), rest)
        return self.keep(route, {"status": status, "reply": reply})["reply"]

    def tool(self, name, /, **arguments):
        call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}
        result = self.send("POST", "/mcp", call)[1]["result"]
        reply = {"refused": bool(result.get("isError")), "reply": result.get("structuredContent")}
        return self.keep(name, reply)["reply"]

    def tool_route(self, name, /, **arguments):
        return self.api(f"POST /tools/{name}", **arguments).get("result")

    def command(self, name, *arguments, stdin=None):
        variables = {"MEMHOLD_URL": self.url, "MEMHOLD_TOKEN": self.token, "HOME": str(Path.cwd())}
        words = [*name.split(), *map(str, arguments), "--json"]
        done = CliRunner().invoke(cli, words, input=stdin, env=variables, catch_exceptions=False)
        return self.keep(f"memhold {name}", {"failed": done.exit_code != 0, "reply": json.loads(done.stdout)})["reply"]

    def new_team(self, tenant):
        """Returns the keys of Ada, an admin, and of Ben, who may only propose in `handbook`. Ada calls next."""
        self.token = self.operator_key
        self.api("POST /tenants", name=tenant)
        self.api("POST /users", tenant=tenant, name="ada", role="admin")
        self.api("POST /users", tenant=tenant, name="ben")
        ada = self.api("POST /keys", tenant=tenant, agent="ada-code", user="ada", manage=True)["token"]
        ben = self.api("POST /keys", tenant=tenant, agent="ben-code", user="ben")["token"]
        self.api("PUT /grants", tenant=tenant, subject="user:ben", namespace="handbook", level="propose")
        self.token = ada
        return ada, ben

    def await_embeddings(self):
        while self.send("POST", "/api/v1/tools/memory_status", {})[1]["result"]["pending_embeddings"]:
            time.sleep(0.02)


def _use_tools(r, tool, tenant):
    ada, ben = r.new_team(tenant)
    tool("memory_status")
    shared = {"namespace": "shared"}
    tool(
        "memory_save",
        content="The billing database listens on port 5432.",
        title="Billing port",
        content_type="decision",
        tags=["db"],
        occurred_at=LONG_AGO,
        session="s1",
        key="billing-port",
        **shared,
    )
    tool("memory_save", content="The billing database listens on port 6432.", **shared)
    tool("memory_save", content="The billing database listens on port 6432.", **shared)
    tool("memory_save", content="Staging was slow during the spring migration.", occurred_at=LONG_AGO, **shared)
    tool("memory_save", content="Invoices round half up.", content_type="decision", expires_at="3d", **shared)
    tool("profile_update", content="I prefer short commit subjects.", title="Commits")
    tool("memory_save", content="")
    r.await_embeddings()
    tool("memory_check_contradictions", id=2)
    tool("memory_check_contradictions", **shared)
    tool("memory_review", action="dismiss", ids=[1, 2])
    tool("memory_review", action="dismiss", ids=[1, 2], undo=True)
    tool("memory_link", source_id=3, target_id=1, relation="supports")
    tool("memory_related", id=1, depth=2)
    tool("memory_feedback", id=2, verdict="helpful")
    tool("memory_get", id=1)
    tool("memory_update", id=2, expected_revision=1, title="New billing port", supersedes=[1])
    tool("memory_update", id=2, expected_revision=1, title="Too late")
    tool("memory_pin", id=2)
    tool("memory_get", id=2, history=True, max_chars=10)
    tool("memory_get", id=999)
    r.await_embeddings()
    tool("memory_search", query="billing database port", limit=1)
    tool("memory_search", query="invoices round", limit=1, after="2021-01-01", explain=True)
    tool("memory_search", query="billing", tags=["unused"])
    tool("fetch", id=tool("search", query="invoices round half up")["results"][0]["id"])
    tool("memory_timeline", limit=2, cursor=tool("memory_timeline", limit=2)["next_cursor"])
    tool("profile_get")
    tool("team_board", action="claim", paths=["src/billing"], task="rounding", text="Half way", session="s1")
    tool("team_board", action="notice", text="Deploys are frozen.")
    tool("team_board", task="rounding")
    tool("memory_context", query="billing port")
    tool("team_board", action="release", task="rounding", session="s1")
    tool("memory_save", content="The old build host was called anvil.", occurred_at=LONG_AGO, **shared)
    tool("memory_sweep")
    tool("memory_sweep", undo=tool("memory_sweep", dry_run=False)["batch"])
    tool("memory_forget", id=3)
    tool("memory_update", id=3, restore=True)
    tool("memory_forget", id=3, erase=True)
    r.token = ben
    first = tool("memory_save", content="Holidays are booked a month ahead.", namespace="handbook")["id"]
    second = tool("memory_save", content="Laptops are replaced every third year.", namespace="handbook")["id"]
    tool(
        "memory_review", action="offer", id=tool("memory_save", content="Lunch is at noon.")["id"], namespace="handbook"
    )
    r.token = ada
    tool("memory_review")
    tool("memory_review", id=first)
    approved = tool("memory_review", action="approve", id=first)["memory"]
    tool("memory_review", action="reject", id=second)
    r.token = ben
    edit = tool("memory_update", id=approved, content="Holidays are booked a week ahead.")["proposal"]
    tool("memory_forget", id=approved)
    r.token = ada
    tool("memory_review", id=edit)
    r.await_embeddings()
    tool("memory_status")
    tool("memory_rebuild", **shared)


def tools(r):
    _use_tools(r, r.tool, "over-mcp")
    _use_tools(r, r.tool_route, "over-http")


def routes(r):
    api = r.api
    r.new_team("routes")
    api("GET /whoami")
    api("GET /policy")
    api("PATCH /policy", time_zone="Europe/Oslo", secret_patterns=["ACME-[0-9]{8}"])
    api("POST /users/{name}/invitation", name="cleo")
    api("PATCH /users/{name}", name="ben", role="admin")
    api("GET /users")
    api("POST /agents", name="nightly")
    api("GET /agents")
    api("POST /groups", name="billing")
    api("POST /groups", name="billing")
    api("POST /groups/{name}/members", name="billing", member="user:ben")
    api("GET /groups")
    api("GET /grants")
    api("GET /grants/explain", agent="ben-code", namespace="handbook")
    key = api("POST /keys", agent="nightly", label="CI", read_only=True, namespaces=["shared"], expires="30d")
    api("GET /keys", agent="nightly")
    api("DELETE /keys/{id}", id=key["id"])
    api("DELETE /grants", subject="user:ben", namespace="handbook")
    api("DELETE /groups/{name}/members", name="billing", member="user:ben")
    api("DELETE /groups/{name}", name="billing")
    api("DELETE /agents/{name}", name="nightly")
    api("DELETE /users/{name}", name="ben")

    def save(content, **fields):
        return r.send("POST", "/api/v1/tools/memory_save", {"content": content, "namespace": "shared", **fields})

    save("PgBouncer listens on port 5432.", content_type="decision", session="s1")
    save("PgBouncer listens on port 6432.", session="s1")
    save(f"{EXPORT_JOB}.")
    save(f"{EXPORT_JOB} too.")
    save("Staging was slow during the spring migration.", occurred_at=LONG_AGO)
    r.tool_route("memory_link", source_id=3, target_id=4)
    r.tool_route("memory_feedback", id=2, verdict="wrong")
    r.await_embeddings()
    api("GET /report")
    api("GET /conflicts")
    api("GET /duplicates")
    api("GET /fading")
    api("POST /conflicts/dismiss", ids=[1, 2])
    api("GET /stories/{kind}", kind="pr", session="s1")
    api("PUT /entities", name="PgBouncer", kind="service", aliases=["pooler"], namespace="shared")
    api("GET /entities", kind="service")
    api("GET /entities/page", name="pooler")
    api("GET /export")
    api("POST /export/page")

    run = api("POST /imports/begin", source="a" * 64, label="notes.jsonl", namespace="shared")["import_id"]
    items = [
        {"content": "Refunds take five days.", "revisions_to_come": 1},
        {"content": "Refunds need a receipt."},
        {"content": ""},
    ]
    api("POST /imports/items", import_id=run, items=items, namespace="shared", position=3)
    api("POST /imports/history", import_id=run, id=7, first=1, item=items[0] | {"revisions": [{"content": "Soon."}]})
    api("POST /imports/links", import_id=run, links=[{"source_id": 7, "target_id": 8, "relation": "related"}])
    api("POST /imports/finish", import_id=run)
    api("GET /imports")
    api("POST /undo", batch=run)
    api("POST /undo", batch=run, apply=True)
    api("POST /imports/erase", import_id=run)
    api("GET /audit", action="save", limit=2)
    api("GET /audit/verify")
    api("POST /erase", namespace="shared")
    api("GET /tenants")

    r.token = "not-a-key"
    api("GET /whoami")
    r.token = r.operator_key
    api("GET /whoami")
    api("POST /users/{name}/reset", name="ada", tenant="routes")
    api("PATCH /tenants/{name}", name="routes", max_memories=100)
    api("GET /tenants/{name}", name="routes")
    api("GET /tenants")
    api("GET /diagnosis")
    api("GET /diagnosis/vaults")
    api("POST /signing-keys")
    api("GET /signing-keys")
    api("GET /backup/status")
    api("DELETE /tenants/{name}", name="routes")


def commands(r):
    run, tenant = r.command, ("--tenant", "commands")
    run("tenant create", "commands")
    run("user add", "ada", "--role", "admin", *tenant)
    run("user add", "ben", "--password-stdin", *tenant, stdin="a long enough passphrase\n")
    ada = run("key create", "ada-code", "--user", "ada", "--manage", *tenant)["token"]
    ben = run("key create", "ben-code", "--user", "ben", "--expires", "90d", *tenant)
    r.token = ada
    run("acl grant", "user:ben", "handbook", "propose")
    run("acl list")
    run("acl explain", "ben-code", "handbook")
    run("user invite", "cleo")
    run("user role", "cleo", "admin")
    run("user list")
    run("agent create", "nightly")
    run("agent list")
    run("group create", "billing")
    run("group add", "billing", "user:ben")
    run("group list")
    run("key list", "--agent", "ben-code")
    run("policy set", "time_zone", "Europe/Oslo")
    run("policy show")

    shared = ("--namespace", "shared")
    run(
        "save",
        "PgBouncer listens on port 5432.",
        "--content-type",
        "decision",
        "--tag",
        "db",
        "--session",
        "s1",
        *shared,
    )
    run("save", "-", *shared, stdin="PgBouncer listens on port 6432.")
    run("save", "Staging was slow during the spring migration.", "--occurred-at", LONG_AGO, *shared)
    run("profile update", "I prefer short commit subjects.")
    run("profile get")
    r.await_embeddings()
    run("contradictions", 2)
    run("report")
    run("review dismiss", 1, 2)
    run("link", 2, 1)
    run("related", 1)
    run("update", 2, "--title", "New port", "--supersedes", 1)
    run("pin", 2)
    run("feedback", 2, "helpful")
    run("get", 2, "--history")
    run("get", 999)
    r.await_embeddings()
    run("search", "PgBouncer port", "--limit", 1)
    run("timeline", "--limit", 2)
    run("status")
    run("context", "PgBouncer")
    run("story", "decision", 1)
    run("board claim", "src/billing")
    run("board notice", "Deploys are frozen.")
    run("board list")
    run("board release")
    run("entity set", "PgBouncer", "--alias", "pooler", "--kind", "service", *shared)
    run("entity list", "--kind", "service")
    run("entity show", "pooler")
    run("sweep")
    Path("questions.jsonl").write_text('{"query": "spring migration", "expected": [3]}\n')
    r.await_embeddings()
    run("eval", "questions.jsonl")
    run("batch", stdin='{"id": "a", "tool": "memory_pin", "arguments": {"id": 3}}\n')
    run("export", "all.jsonl")
    run("export", "notes", "--format", "markdown")
    Path("refunds.csv").write_text("title,content\nRefunds,Refunds take five days.\n")
    run("import", "refunds.csv", "--dry-run")
    run("import", "refunds.csv", *shared)
    run("import", "--list")
    run("forget", 3)
    run("undo", "--agent", "ben-code", "--since", "1h")

    r.token = ben["token"]
    proposals = [run("save", text, "--namespace", "handbook")["id"] for text in ("Desks are shared.", "Tea is free.")]
    run("review offer", run("save", "Lunch is at noon.")["id"], "handbook")
    r.token = ada
    run("review list")
    run("review show", proposals[0])
    run("review approve", proposals[0])
    run("review reject", proposals[1])
    run("audit list", "--action", "save", "--limit", 2)
    run("audit verify")
    r.await_embeddings()
    run("doctor")
    run("rebuild", *shared)
    run("setup", "cursor", "--dry-run")
    run("completion", "bash")
    run("deploy fly", "acme-memory")
    run("logout")

    run("erase", "--namespace", "handbook", "--yes")
    run("key revoke", ben["id"])
    run("acl revoke", "user:ben", "handbook")
    run("group remove", "billing", "user:ben")
    run("group delete", "billing")
    run("agent remove", "nightly", "--yes")
    run("user remove", "ben", "--yes")
    r.token = r.operator_key
    run("user reset", "ada", *tenant)
    run("tenant quota", "commands", "--memories", 100)
    run("tenant suspend", "commands")
    run("tenant resume", "commands")
    run("tenant list")
    run("signing-key rotate")
    run("signing-key list")
    run("backup status")
    run("tenant delete", "commands", "--yes")
    run("tenant create", "short-lived")
    run("tenant remove", "short-lived", "--yes")


def backups(r):
    """Needs a server with a bucket."""
    r.new_team("copied")
    r.tool_route("memory_save", content="Refunds take five days.")
    r.token, tenant = r.operator_key, {"tenant": "copied"}
    r.api("POST /backup/now", **tenant)
    r.api("GET /backup/status", **tenant)
    r.api("GET /backup/copies", **tenant)
    r.api("POST /backup/verify", **tenant)
    for name in ("now", "status", "list", "verify"):
        r.command(f"backup {name}", "--tenant", "copied")
    r.command("backup save", "everything.backup")
    r.command("backup verify", "everything.backup")
    time.sleep(1.5)  # so that the moment is after the copy by the bucket's clock too, which counts whole seconds
    moment = datetime.now(UTC).isoformat()
    r.api("POST /backup/rewind", at=moment, **tenant)
    for name in ("backup restore", "restore"):
        r.command(name, "--at", moment, "--tenant", "copied", "--yes")
    r.api("POST /backup/purge", **tenant)
    r.command("backup purge", "--tenant", "copied", "--yes")


PARTS = {part.__name__: part for part in (tools, routes, commands, backups)}


def replies(part, url, operator_key):
    """Each part needs a server with no tenants."""
    recorder = Recorder(url, operator_key)
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        PARTS[part](recorder)
    return recorder.replies


if __name__ == "__main__":
    print(json.dumps(replies(*sys.argv[1:])))
