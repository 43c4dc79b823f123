"""Opens the store that the settings ask for."""

from importlib.util import find_spec

from memhold.clock import DAY, Clock
from memhold.errors import CannotStart
from memhold.server.settings import Settings, backup_key_bytes
from memhold.storage.interface import Store
from memhold.storage.replica.bucket import Bucket
from memhold.storage.replica.objects import Objects
from memhold.storage.replica.shipper import Pace
from memhold.storage.replica.store import ReplicatedStore
from memhold.storage.sqlite.store import SqliteStore


def open_store(settings: Settings, clock: Clock, *, objects: Objects | None = None, pace: Pace | None = None) -> Store:
    """`objects` takes the place of the S3 bucket that the settings name."""
    if settings.database_url:
        require_driver()
        from memhold.storage.postgres.store import PostgresStore

        return PostgresStore(settings.database_url.get_secret_value(), settings.database_connections)
    key = backup_key_bytes(settings.backup_key) if settings.backup_key else None
    if bucket := open_bucket(settings, objects):
        retention = settings.backup_retention_days * DAY
        return ReplicatedStore(settings.data, bucket, retention=retention, clock=clock, pace=pace, backup_key=key)
    return SqliteStore(settings.data, clock=clock, backup_key=key)


def require_driver() -> None:
    if not (find_spec("psycopg") and find_spec("psycopg_pool")):
        raise CannotStart("PostgreSQL needs memhold's `postgres` extra: pip install 'memhold[postgres]'")


def open_bucket(settings: Settings, objects: Objects | None = None) -> Bucket | None:
    """Makes no request."""
    if not settings.s3_bucket or not settings.backup_key:
        return None
    previous = [backup_key_bytes(key) for key in settings.backup_previous_keys]
    objects = objects or open_objects(settings.s3_bucket, settings)
    return Bucket(objects, backup_key_bytes(settings.backup_key), previous)


def open_objects(bucket: str, settings: Settings) -> Objects:
    from memhold.storage.replica.s3 import S3Address, S3Objects  # boto3 is slow to import

    secret, token = settings.aws_secret_access_key, settings.aws_session_token
    address = S3Address(
        bucket,
        settings.s3_prefix,
        settings.aws_endpoint_url,
        settings.aws_region,
        settings.aws_access_key_id,
        secret.get_secret_value() if secret else None,
        token.get_secret_value() if token else None,
        settings.s3_addressing,
    )
    return S3Objects(address)
