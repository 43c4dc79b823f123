"""How much the server takes on at once, and how long it waits for a client."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Capacity:
    # With the open vaults, this stays under the usual limit of 1,024 file descriptors.
    connections: int = 448
    head_seconds: float = 10.0  # for a request's line and headers to arrive
    body_seconds: float = 60.0
    send_seconds: float = 60.0  # for a client to resume reading its reply

    requests: int = 400
    requests_per_tenant: int = 256
    anonymous_uploads: int = 64  # bodies being read from callers who are not signed in
    body_bytes: int = 32 << 20  # of all requests in progress
    body_bytes_per_tenant: int = 12 << 20

    threads: int = 12
    # A tenant whose calls all wait for its vault, or for a restore, must leave threads to the others.
    threads_per_tenant: int = 4
    queue_seconds: float = 20.0  # for a call to get a thread
    priority_seconds: float = 0.06  # how long a new request makes a busier tenant's work pause
