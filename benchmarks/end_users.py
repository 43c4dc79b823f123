"""What one end user's calls cost as their tenant fills with others.

    python -m benchmarks.end_users [--users 100000]

The probed users have 20 memories each, saved and embedded as usual. Every other user has one memory, written in bulk
with a copied vector, under the same tag, metadata and key as the probed users' own. Calls go straight to the tools, so
the figures are CPU time of this process without HTTP. "cold" is a search whose user has no index in the cache.
"""

import argparse
import resource
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from memhold.auth import principals
from memhold.auth.end_users import confine
from memhold.auth.manage import keys, tenants
from memhold.auth.principals import Operator, Principal
from memhold.engine.index.indexing import passages_of
from memhold.memory.core.services import Services
from memhold.memory.core.writer import writing
from memhold.memory.editing.bulk_erase import erase_end_user
from memhold.schemas.accounts import TenantName
from memhold.schemas.base import Arguments
from memhold.schemas.end_users import digest_of
from memhold.schemas.keys import NewKey
from memhold.server.issuer import issuer_of
from memhold.server.runtime import Runtime
from memhold.server.settings import load_settings
from memhold.server.tools.catalog import tool_named

PROBED, EACH, PART = 8, 20, 2000
FILED = {"tags": ("post",), "metadata": {"kind": "order"}}


def add_users(services: Services, bot: Principal, first: int, last: int) -> None:
    for start in range(first, last, PART):
        with writing(services, principals.for_operator(bot.tenant)) as writer:
            homes = [confine(bot, digest_of(f"other {n}")).home for n in range(start, min(start + PART, last))]
            new = [writer.draft(namespace=home, content="The parcel is late", key="status", **FILED) for home in homes]
            writer.create_many("import", new, [], [(memory.id, one) for memory in new for one in passages_of(memory)])
            done = writer.tx.rows("SELECT model, vector, words FROM passages WHERE model > '' LIMIT 1")[0]
            writer.tx.execute("UPDATE passages SET model = ?, vector = ?, words = ? WHERE model = ''", *done)


def measure(services: Services, bot: Principal, label: str) -> dict[str, float]:
    users = [confine(bot, digest_of(f"{label} {n}")) for n in range(PROBED)]
    for user in users:
        for n in range(EACH):
            tool_named("memory_save").call(services, user, {"content": f"Parcel {n} went to depot {n % 3}", **FILED})
    services.search.await_idle()
    services.search.drop(bot.tenant.id)

    def median(work: Callable[[Principal], object]) -> float:
        times = []
        for user in users:
            started = time.process_time()
            work(user)
            times.append(time.process_time() - started)
            services.search.await_idle()
        return round(statistics.median(times) * 1000, 1)

    def tool(name: str, **arguments: object) -> float:
        return median(lambda user: tool_named(name).call(services, user, arguments))

    return {
        "search, cold": tool("memory_search", query="where is my late parcel"),
        "search": tool("memory_search", query="where is my late parcel"),
        "filtered search": tool("memory_search", query="where is my late parcel", **FILED),
        "timeline": tool("memory_timeline", **FILED),
        "save": tool("memory_save", content="The parcel has arrived", key="status"),
        "the team's search": median(
            lambda _: tool_named("memory_search").call(services, bot, {"query": "late parcel"})
        ),
        "erase_all": median(lambda user: erase_end_user(services, user, Arguments())),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--users", type=int, default=100_000)
    count = parser.parse_args().users
    with tempfile.TemporaryDirectory() as folder:
        settings = load_settings(data=Path(folder), operator_key="benchmark-" * 4)
        runtime = Runtime(settings)
        services = runtime.services
        services.search.start()
        tenants.create(services, Operator(), TenantName(name="shop"))
        token = keys.create(services, Operator(), NewKey(agent="support")).token
        bot = runtime.authenticator.authenticate(token, issuer_of(settings))
        assert isinstance(bot, Principal)
        tool_named("memory_save").call(services, bot, {"content": "A late parcel is refunded", "namespace": "shared"})
        print("median ms of CPU, alone:", measure(services, bot, "alone"), flush=True)
        add_users(services, bot, 0, count)
        print(f"among {count:,} others:", measure(services, bot, "crowded"))
        print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10} MB")
        runtime.close()


if __name__ == "__main__":
    main()
