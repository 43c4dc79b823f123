from dataclasses import dataclass
from typing import Any

from memhold.client.http import Client


@dataclass
class DoctorContext:
    """What the first checks found out, for those in `topics`."""

    client: Client
    reachable: bool = False
    caller: dict[str, Any] | None = None
    """The answer of /whoami. None without a credential that works."""
