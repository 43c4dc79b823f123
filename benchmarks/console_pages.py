"""How long each page of the console takes over HTTP, on a vault of 1,000 memories and on one of 100,000.

The two vaults take turns, so that both meet the same load. No search is asked twice.
"""

import argparse
import re
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from urllib.parse import urlencode

from benchmarks.aged_vault import Filler
from memhold.auth.principals import for_operator
from memhold.storage.accounts import tenants
from tests.support.servers import ThreadServer
from tests.support.sign_in import Visitor, join

ROUNDS = 21
LIMIT = 3
PAGES = [
    *("/", "/?days=364", "/memories", "/memories?{query}", "/memories?agent=ada-code&{query}"),
    *("/memories?agent=ada-code", "/memories?namespace=projects/api", "/memories?content_type=decision"),
    *("/memories?tags=billing", "/memories?author=ci", "/memories?author=nobody", "/memories?before={year}"),
    *("/memories?show=forgotten", "/memories?show=archived", "/memories/2", "/memories/2/edit", "/memories/new"),
    *("/inbox/proposals", "/inbox/conflicts", "/inbox/duplicates", "/inbox/fading"),
    *("/inbox/stale", "/inbox/captures", "/inbox/fading?among=faded", "/inbox/fading?among=faded&offset=25"),
    *("/projects", "/projects/api", "/changes", "/graph?namespace=projects/api", "/account/shares"),
    *("/entities", "/entity?name=billing-api", "/entity?name=Ada+Quill", "/graph", "/connect"),
    *("/account", "/account/security", "/account/export", "/team", "/team/agents", "/team/access", "/team/policies"),
    *("/team/audit", "/team/audit?action=key.*", "/team/audit?agent=nobody", "/team/undo?agent=ci&since=2h"),
]


def cookie_for(server: ThreadServer, filler: Filler, size: int) -> str:
    """An admin's session in a team with that many memories, which is made if need be."""
    name, services = f"size-{size}", server.runtime.services
    if name not in [tenant["name"] for tenant in server.operator.api("GET", "/tenants")["tenants"]]:
        team = server.team(name)
        join(team, "ada", "admin")
        team.agent("ada-code", "ada")
        proposer = team.agent("ci")
        team.grant("agent:ci", "shared", "propose")
        server.operator.api("PATCH", f"/tenants/{name}", {"max_memories": 10**6, "max_bytes": 10**10})
        with services.store.accounts.read() as tx:
            tenant = tenants.named(tx, name)
        filler.fill(for_operator(tenant), size)
        for note, _ in filler.clashes[:10]:
            proposer.save(note, title="Proposed", namespace="shared")
    visitor = Visitor(server.url)
    visitor.sign_in(name, "ada")
    return "; ".join(f"{key}={morsel.value}" for key, morsel in visitor.cookies.items())


def milliseconds(server: ThreadServer, cookies: list[str], page: str, notes: Iterator[str], cpu: bool) -> list[float]:
    clock = time.process_time if cpu else time.perf_counter
    times: dict[str, list[float]] = {cookie: [] for cookie in cookies}
    for _ in range(ROUNDS):
        query = urlencode({"q": " ".join(next(notes).split()[:5])}) if "{query}" in page else ""
        path = page.format(query=query, year=time.gmtime().tm_year)
        for cookie in cookies:
            began = clock()
            response = server.anonymous.send("GET", path, None, {"Cookie": cookie})
            times[cookie].append(clock() - began)
            if response.status != 200:
                raise SystemExit(f"{path} answered {response.status}")
    return [1000 * median(taken) for taken in times.values()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs=2, default=[1000, 100_000], help="in whole thousands")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the vaults for the next run")
    parser.add_argument("--cpu", action="store_true", help="processor time, for a machine that has other work")
    parser.add_argument("--only", default="", help="a regular expression for the pages to time")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, ThreadServer(arguments.keep or Path(scratch)) as server:
        server.runtime.services.search.await_idle(300)
        filler = Filler(server.runtime.services)
        cookies = [cookie_for(server, filler, size) for size in arguments.sizes]
        notes, worst = (later for _, later in filler.clashes), 0.0
        print("| Page | {:,}, ms | {:,}, ms | Ratio |\n|---|--:|--:|--:|".format(*arguments.sizes))
        for page in filter(lambda page: re.search(arguments.only, page), PAGES):
            small, large = milliseconds(server, cookies, page, notes, arguments.cpu)
            worst = max(worst, large / small)
            print(f"| `{page}` | {small:.1f} | {large:.1f} | {large / small:.2f} |", flush=True)
    print(f"The worst ratio is {worst:.2f}; the limit is {LIMIT}.")
    raise SystemExit(worst > LIMIT)


if __name__ == "__main__":
    main()
