"""The files through which a server tells the command line on the same machine how to reach it."""

import os
from pathlib import Path

OPERATOR_KEY = "operator.key"
OWNER_KEY = "owner.key"
SERVER_URL = "server.url"
DEFAULT_PORT = 8502
LOOPBACK_HOSTS = ("127.0.0.1", "localhost", "::1")


def default_data_folder() -> Path:
    from platformdirs import user_data_path

    return user_data_path("memhold", appauthor=False)


def read(path: Path) -> str | None:
    try:
        return path.read_text(encoding="utf-8-sig").strip() or None
    except FileNotFoundError:
        return None


def write_private(path: Path, text: str) -> None:
    """Whole or not at all, and never readable by others, even for a moment."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = path.with_name(f"{path.name}.{os.getpid()}.new")
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w", encoding="utf-8") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError:
        draft.unlink(missing_ok=True)
        raise
