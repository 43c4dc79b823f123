"""`Objects` in an S3 bucket, through boto3."""

import base64
import hashlib
import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal
from urllib.parse import urlsplit

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError, ParamValidationError
from botocore.parsers import ResponseParserError
from urllib3.exceptions import HTTPError

from memhold.storage.replica.errors import BucketDown, BucketRefused, Misconfigured
from memhold.storage.replica.objects import Listed

log = logging.getLogger(__name__)

_DELETE_AT_ONCE = 1000
_CONFLICT_TRIES = 4
# Tigris serves buckets made after February 2025 only at BUCKET.HOST: https://tigrisdata.com/blog/virtual-hosted-urls
# AWS has announced the same: https://docs.aws.amazon.com/AmazonS3/latest/userguide/VirtualHosting.html
_VIRTUAL_HOSTED = (".tigris.dev", ".storage.dev", ".amazonaws.com", ".amazonaws.com.cn")

Addressing = Literal["auto", "path", "virtual"]


@dataclass(frozen=True)
class S3Address:
    """What is None is left to boto3, which also knows profiles and roles."""

    bucket: str
    prefix: str = ""
    endpoint: str | None = None
    region: str | None = None
    access_key: str | None = None
    secret_key: str | None = field(default=None, repr=False)
    session_token: str | None = field(default=None, repr=False)
    addressing: Addressing = "auto"

    @property
    def style(self) -> Addressing:
        """Whether a request names the bucket in its host (`virtual`) or in its `path`.

        Other endpoints get `path`, which needs no DNS name for each bucket: R2, MinIO and SeaweedFS all accept it.
        With no endpoint boto3 chooses, and it rightly falls back to `path` for a name that no certificate covers.
        """
        if self.addressing != "auto" or not self.endpoint:
            return self.addressing
        return "virtual" if (urlsplit(self.endpoint).hostname or "").endswith(_VIRTUAL_HOSTED) else "path"


class S3Objects:
    def __init__(self, address: S3Address, timeout: float = 20) -> None:
        self._bucket = address.bucket
        self._prefix = f"{address.prefix.strip('/')}/".lstrip("/")
        try:
            config = Config(
                connect_timeout=min(timeout, 3),
                read_timeout=timeout,
                retries={"mode": "standard", "total_max_attempts": 3},
                max_pool_connections=32,
                # Some stores reject the newer checksums, and AES-GCM finds any damage.
                request_checksum_calculation="when_required",
                response_checksum_validation="when_required",
                s3={"addressing_style": address.style},
            )
            self._client = boto3.Session(address.access_key, address.secret_key, address.session_token).client(
                "s3", endpoint_url=address.endpoint, region_name=address.region or "us-east-1", config=config
            )
        except (BotoCoreError, ValueError) as error:
            raise Misconfigured(f"The AWS_* settings cannot be used: {error}") from error
        self._client.meta.events.register("before-sign.s3.DeleteObjects", _add_md5)
        self._client.meta.events.register("before-sign.s3.PutObject", _send_body_at_once)

    def get(self, key: str) -> bytes | None:
        with _translated():
            try:
                body: bytes = self._client.get_object(Bucket=self._bucket, Key=self._prefix + key)["Body"].read()
            except ClientError as error:
                # A 404 from a proxy, or for the whole bucket, says nothing about this object.
                if _code(error) == "NoSuchKey":
                    return None
                raise
            return body

    def put(self, key: str, data: bytes) -> None:
        with _translated():
            self._put(key, data)

    def create(self, key: str, data: bytes) -> bool:
        with _translated():
            for attempt in range(_CONFLICT_TRIES):
                try:
                    self._put(key, data, IfNoneMatch="*")
                except ClientError as error:
                    if _status(error) == 412:
                        return False
                    if _status(error) == 501:
                        raise Misconfigured("The object store has no conditional writes (If-None-Match).") from error
                    # AWS answers 409 while another conditional write to the key is under way.
                    if _status(error) != 409:
                        raise
                    time.sleep(0.05 * 2**attempt)
                else:
                    return True
        raise BucketDown("The bucket kept answering 409 to a conditional write.")

    def list(self, prefix: str, after: str = "") -> Iterator[Listed]:
        page: dict[str, str] = {"StartAfter": self._prefix + after} if after else {}
        while True:
            with _translated():
                reply = self._client.list_objects_v2(Bucket=self._bucket, Prefix=self._prefix + prefix, **page)
            if "IsTruncated" not in reply:
                raise BucketDown("The endpoint's answer is not an S3 listing. Check AWS_ENDPOINT_URL_S3.")
            for item in reply.get("Contents", ()):
                yield Listed(item["Key"].removeprefix(self._prefix), item["Size"], item["LastModified"].timestamp())
            if not reply["IsTruncated"]:
                return
            page = {"ContinuationToken": reply["NextContinuationToken"]}

    def delete(self, keys: Sequence[str]) -> None:
        for start in range(0, len(keys), _DELETE_AT_ONCE):
            batch = [{"Key": self._prefix + key} for key in keys[start : start + _DELETE_AT_ONCE]]
            with _translated():
                reply = self._client.delete_objects(Bucket=self._bucket, Delete={"Objects": batch, "Quiet": True})
            if refused := [error for error in reply.get("Errors", ()) if error.get("Code") != "NoSuchKey"]:
                raise BucketRefused(f"The bucket refused to delete objects ({refused[0].get('Code')}).")

    def _put(self, key: str, data: bytes, **condition: str) -> None:
        # Without the digest, SeaweedFS stores an empty object if the sender dies between the headers and the body.
        self._client.put_object(
            Bucket=self._bucket, Key=self._prefix + key, Body=data, ContentMD5=_md5(data), **condition
        )


def _md5(data: bytes) -> str:
    return base64.b64encode(hashlib.md5(data, usedforsecurity=False).digest()).decode()


def _add_md5(request: Any, **_: object) -> None:
    """Stores other than AWS's still insist on this header, which boto3 no longer sends."""
    request.headers["Content-MD5"] = _md5(request.body)


def _send_body_at_once(request: Any, **_: object) -> None:
    """Saves a round trip, and a whole second where a proxy never answers `Expect: 100-continue`."""
    del request.headers["Expect"]


def _code(error: ClientError) -> str:
    return str(error.response.get("Error", {}).get("Code", ""))


def _status(error: ClientError) -> int:
    return int(error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0))


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except ClientError as error:
        if _status(error) in (301, 400, 401, 403, 404) and _code(error) not in ("RequestTimeout", "IncompleteBody"):
            raise BucketRefused(
                f"The bucket refused a request ({_code(error)}). Check MEMHOLD_S3_BUCKET and the AWS_* settings."
            ) from error
        raise BucketDown(f"The bucket answered with an error ({_code(error)}).") from error
    except NoCredentialsError as error:
        raise BucketRefused("The bucket needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.") from error
    except ParamValidationError as error:
        raise Misconfigured("MEMHOLD_S3_BUCKET is not a bucket's name. Give it without s3:// or a path.") from error
    except (BotoCoreError, ResponseParserError, HTTPError, OSError) as error:
        log.debug("S3 request failed: %s", error)
        raise BucketDown(f"The bucket cannot be reached ({type(error).__name__}).") from error
