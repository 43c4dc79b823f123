"""Kills a server at random under concurrent writes, and checks what the next start holds.

    python -m benchmarks.crashes --kills 200

Half the kills keep the data folder: no acknowledged write may be lost. The others delete it: each vault must then be an
exact prefix of its history, short of at most the last 2 seconds. It needs `weed` on PATH.
"""

import argparse
import sys
import tempfile

from tests.support.crashes import run
from tests.support.s3 import S3Server
from tests.support.servers import ProcessServer

ALLOWED_SECONDS = 2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with S3Server() as s3, tempfile.TemporaryDirectory() as folder, ProcessServer(folder, **s3.variables()) as server:
        tally = run(server, arguments.kills, arguments.seed)
    print(f"{tally.acknowledged} writes acknowledged. {tally.kept} kills with the folder kept lost none.")
    print(f"{tally.deleted} kills with it deleted each restored an exact prefix, losing {tally.lost_with_the_disk}.")
    print(f"The oldest write lost was acknowledged {tally.oldest_loss:.2f} s before its kill.")
    sys.exit(tally.oldest_loss > ALLOWED_SECONDS)


if __name__ == "__main__":
    main()
