"""`memhold migrate`: from the data folder to PostgreSQL, or back."""

from collections.abc import Callable

from memhold import local_files
from memhold.errors import Invalid
from memhold.schemas.backups import Migrated
from memhold.server.settings import Settings
from memhold.server.stores import require_driver
from memhold.storage.interface import Dialect
from memhold.storage.sqlite.folder import DataFolder
from memhold.storage.sqlite.folder_lock import folder_lock


def migrate(settings: Settings, to: Dialect, report: Callable[[int, int], None]) -> Migrated:
    if settings.database_url is None:
        raise Invalid("Name the PostgreSQL database with MEMHOLD_DATABASE_URL or --database-url.")
    require_driver()
    from memhold.storage.postgres import moving

    url, folder = settings.database_url.get_secret_value(), DataFolder(settings.data)
    if to == "postgres" and not settings.data.is_dir():
        raise Invalid(f"There is no data folder {settings.data}. Name it with --data.")
    with folder_lock(settings.data):
        moved = moving.to_postgres(folder, url, report) if to == "postgres" else moving.to_sqlite(url, folder, report)
    return Migrated(to=to, data=str(settings.data), **moved._asdict(), verified=True, next=_next(settings, to))


def _next(settings: Settings, to: Dialect) -> list[str]:
    if to == "sqlite":
        return [
            "What nodes have written since the copy began is not in it.",
            f"Start one server with MEMHOLD_DATA={settings.data}, and without MEMHOLD_DATABASE_URL.",
            "Keep MEMHOLD_PUBLIC_URL and MEMHOLD_OPERATOR_KEY as they are. For a bucket, use a new MEMHOLD_S3_PREFIX.",
        ]
    kept = settings.data / local_files.OPERATOR_KEY
    key = f"set to the key in {kept}" if kept.exists() and not settings.operator_key else "as it was"
    return [
        f"Start nodes with MEMHOLD_DATABASE_URL, MEMHOLD_PUBLIC_URL as it was, and MEMHOLD_OPERATOR_KEY {key}.",
        "Unset MEMHOLD_S3_BUCKET, and set up PostgreSQL's own backups.",
        f"Later erasures will not reach {settings.data} or its bucket. Delete both once you trust the new nodes.",
    ]
