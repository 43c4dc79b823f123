"""What a search and a save cost over MCP when the caller has a grant for each of many projects.

Each project holds one invented memory. In one tenant the grants name the projects, and in another they are patterns.
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.speed import median_ms
from benchmarks.systems import KEY, Memhold
from memhold.client.http import Client

SHAPES = {"names": "clients/c{}", "patterns": "clients/c{}/*"}


def measure(shape: str, count: int) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder, Memhold(Path(folder)) as system:
        connection, operator = system.connect(), Client(f"http://127.0.0.1:{system.port}", KEY)
        for number in range(count):
            pattern = shape.format(number)
            grant = {"tenant": system.tenant, "subject": "agent:bench", "namespace": pattern, "level": "write"}
            operator.request("PUT", "/grants", grant)
            text = f"Client {number} renews its contract in week {number % 52}."
            system.save(connection, {"content": text, "namespace": pattern.replace("*", "notes")})
        system.settle(connection)
        searches = median_ms(lambda k: system.search(connection, f"when does client {k} renew?"), range(50))
        return searches, median_ms(lambda k: system.save(connection, {"content": f"Room {k} is free."}), range(50))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--counts", type=int, nargs="+", default=[150, 1500])
    arguments = parser.parse_args()
    print("| grants | median search, ms | median save, ms |")
    for name, shape in SHAPES.items():
        for count in arguments.counts:
            searches, saves = measure(shape, count)
            print(f"| {count:,} {name} | {searches:.1f} | {saves:.1f} |", flush=True)


if __name__ == "__main__":
    main()
