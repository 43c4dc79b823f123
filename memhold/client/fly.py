"""The files and commands of a deployment on Fly.io. Nothing here talks to Fly."""

import base64
import re
import secrets
import shlex
from pathlib import Path

from memhold import local_files
from memhold.errors import Invalid

# fly.toml.example is this, filled in for `my-memhold`.
_CONFIG = """\
# Made by `memhold deploy fly`. See docs/deploy.md. Run one machine: a second would fence the first.
app = "{app}"
primary_region = "{region}"

# Time to finish calls and send the last changes to the bucket.
kill_signal = "SIGTERM"
kill_timeout = 60

[build]
dockerfile = "Dockerfile"

[deploy]
strategy = "rolling"

# MEMHOLD_OPERATOR_KEY and MEMHOLD_BACKUP_KEY are secrets. `fly storage create` adds BUCKET_NAME and AWS_*.
[env]
MEMHOLD_PUBLIC_URL = "https://{app}.fly.dev"
MEMHOLD_TRUSTED_PROXIES = "fly"

[mounts]
source = "memhold_data"
destination = "/data"
initial_size = "1gb"
auto_extend_size_threshold = 60
auto_extend_size_increment = "1gb"
auto_extend_size_limit = "20gb"
# Fly's daily snapshots would keep erased text for five days. The bucket is the backup.
scheduled_snapshots = false

[http_service]
internal_port = 8502
force_https = true
auto_start_machines = true
auto_stop_machines = "stop"
# 0 stops the machine when it is idle, and 1 keeps it always on.
min_machines_running = {machines}

[http_service.concurrency]
type = "requests"
soft_limit = 200

[[http_service.checks]]
method = "GET"
path = "/health"
grace_period = "30s"
interval = "15s"
timeout = "5s"

[[vm]]
size = "shared-cpu-1x"
memory = "512mb"
"""


def config(app: str, region: str, *, always_on: bool = False) -> str:
    # The bucket's name adds 8 characters, and may have 63.
    if not re.fullmatch(r"[a-z0-9][a-z0-9-]{0,53}[a-z0-9]", app):
        raise Invalid("The app's name should be 2 to 55 lower-case letters, digits and dashes, such as acme-memory.")
    if not re.fullmatch(r"[a-z]{3}", region):
        raise Invalid("--region should be three letters, such as iad or fra. See `fly platform regions`.")
    return _CONFIG.format(app=app, region=region, machines=int(always_on))


def make_secrets(path: Path) -> bool:
    """Returns False if they exist already. A backup key that is replaced takes every copy with it."""
    if path.exists():
        return False
    backup_key = base64.urlsafe_b64encode(secrets.token_bytes(32)).decode()
    operator_key = f"mho_{secrets.token_urlsafe(32)}"
    local_files.write_private(path, f"MEMHOLD_OPERATOR_KEY={operator_key}\nMEMHOLD_BACKUP_KEY={backup_key}\n")
    return True


def commands(app: str, secrets_file: Path) -> list[str]:
    quoted = shlex.quote(str(secrets_file))
    return [
        f"fly apps create {app}",
        f"fly secrets import --app {app} --stage < {quoted}",
        f"fly storage create --app {app} --name {app}-backups",
        "fly deploy --ha=false",
        f"export MEMHOLD_URL=https://{app}.fly.dev",
        f"export MEMHOLD_TOKEN=$(sed -n 's/^MEMHOLD_OPERATOR_KEY=//p' {quoted})",
        "memhold doctor",
        "memhold tenant create TEAM",
        "memhold user invite NAME --tenant TEAM --role admin",
    ]
