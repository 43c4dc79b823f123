"""Downloads the embedding model into the image, and fails the build if it does not run: fetch_model.py NAME FOLDER."""

import sys
from pathlib import Path

from memhold.memory.search.model import Model

if __name__ == "__main__":
    Model(sys.argv[1], Path(sys.argv[2])).embed("A start needs no network.")
