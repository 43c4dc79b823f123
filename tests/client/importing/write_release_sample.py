"""Has release 0.1.0 import files that are now read differently, and keeps them with its data folder.

Run it with that release's Python, from that release's folder: python write_release_sample.py FILES ZIP
The key inside opens nothing else.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, "")
from tests.support.servers import ThreadServer, clean_environment

with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryDirectory() as home:
    sample = Path(scratch)
    shutil.copytree(sys.argv[1], sample / "files")
    with ThreadServer(sample) as server:
        ada = server.team("sample").agent("ada-code", "ada")
        environment = clean_environment(Path(home), MEMHOLD_URL=server.url, MEMHOLD_TOKEN=ada.token)
        for path in sorted((sample / "files").iterdir()):
            subprocess.run([sys.executable, "-m", "memhold", "import", path], env=environment, check=False)
    (sample / "key").write_text(ada.token)
    shutil.make_archive(sys.argv[2].removesuffix(".zip"), "zip", sample)
