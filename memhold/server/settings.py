"""The server's settings. No other server module reads the environment. See docs/settings.md."""

import base64
import re
from contextlib import suppress
from ipaddress import ip_network
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from platformdirs import user_cache_path
from pydantic import AfterValidator, AliasChoices, BeforeValidator, Field, SecretStr, ValidationError, model_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from memhold import local_files
from memhold.errors import CannotStart
from memhold.schemas.base import as_list, lower_case

CLIENT_ORIGINS = ("https://claude.ai", "https://claude.com", "https://chatgpt.com", "https://vscode.dev")


def _origin(url: str) -> str:
    parts = urlsplit(url.strip())
    shaped = parts.scheme in ("http", "https") and re.fullmatch(r"[\w.:\[\]-]+", parts.netloc, re.ASCII)
    if not shaped or not parts.hostname or parts.path.rstrip("/") not in ("", "/mcp") or parts.query or parts.fragment:
        raise ValueError("should be like https://memory.example.com, with no path")
    default_port = {"http": 80, "https": 443}[parts.scheme]
    netloc = parts.netloc.removesuffix(f":{default_port}") if parts.port == default_port else parts.netloc
    return f"{parts.scheme}://{netloc.lower()}"


def _endpoint(url: str) -> str:
    if not re.fullmatch(r"https?://([\w.-]+|\[[0-9a-fA-F:]+\])(:\d{1,5})?([/?][!-~]*)?", url.strip(), re.ASCII):
        raise ValueError("should be like http://127.0.0.1:11434/v1, with any key in MEMHOLD_EMBEDDING_KEY")
    return url.strip()


def _header_value(key: SecretStr) -> SecretStr:
    if not re.fullmatch(r"[!-~]+", key.get_secret_value().strip()):
        raise ValueError("should be in ASCII and without spaces")
    return SecretStr(key.get_secret_value().strip())


def _host(name: str) -> str:
    if not re.fullmatch(r"([\w.-]+|\[[0-9a-f:]+\])(:\d+)?", name, re.ASCII | re.IGNORECASE):
        raise ValueError("should be host names separated by commas, such as memory.example.com")
    return urlsplit(f"//{name}").hostname or name


def _host_and_port(name: str) -> str:
    _host(name)
    return name.lower()


def _proxy(network: str) -> str:
    try:
        return network if network == "fly" else str(ip_network(network, strict=False))
    except ValueError:
        raise ValueError("should be `fly`, or addresses and networks separated by commas, such as 10.0.0.0/8") from None


def _long_enough(key: SecretStr) -> SecretStr:
    if not re.fullmatch(r"[!-~]{32,}", key.get_secret_value().strip()):
        raise ValueError("should be 32 characters or more, in ASCII and without spaces")
    return SecretStr(key.get_secret_value().strip())


def backup_key_bytes(key: SecretStr) -> bytes:
    text = key.get_secret_value().strip().rstrip("=")
    return base64.b64decode(text + "=" * (-len(text) % 4), altchars=b"-_", validate=True)


def _backup_key(key: SecretStr) -> SecretStr:
    with suppress(ValueError):
        if len(backup_key_bytes(key)) == 32:
            return key
    raise ValueError("should be 32 bytes in URL-safe base64. Make one: openssl rand -base64 32 | tr '+/' '-_'")


def _named(*variables: str) -> Any:
    return Field(default=None, validation_alias=AliasChoices(*variables))


Folder = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]
Origin = Annotated[str, AfterValidator(_origin)]
BackupKey = Annotated[SecretStr, AfterValidator(_backup_key)]
_LISTED = BeforeValidator(as_list)


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="MEMHOLD_", env_ignore_empty=True, frozen=True)

    data: Folder = Field(default_factory=local_files.default_data_folder)
    host: str = "127.0.0.1"
    port: int = Field(default=local_files.DEFAULT_PORT, ge=1, le=65535, validation_alias="PORT")
    public_url: Origin | None = None
    operator_key: Annotated[SecretStr, AfterValidator(_long_enough)] | None = None
    allowed_hosts: Annotated[tuple[Annotated[str, AfterValidator(_host)], ...], NoDecode, _LISTED] = ()
    allowed_origins: Annotated[tuple[Origin, ...], NoDecode, _LISTED] = ()
    trusted_hosts: Annotated[tuple[Annotated[str, AfterValidator(_host_and_port)], ...], NoDecode, _LISTED] = ()
    secrets_key: Annotated[SecretStr, AfterValidator(_long_enough)] | None = None
    log_level: Annotated[Literal["debug", "info", "warning", "error"], BeforeValidator(lower_case)] = "info"

    model: str = "Xenova/all-MiniLM-L6-v2"
    model_dir: Folder = Field(default_factory=lambda: user_cache_path("memhold", appauthor=False) / "models")
    embedding_url: Annotated[str, AfterValidator(_endpoint)] | None = None
    embedding_key: Annotated[SecretStr, AfterValidator(_header_value)] | None = None
    embedding_dimensions: int | None = Field(default=None, ge=1)
    embedding_timeout: float = Field(default=5, gt=0, le=300)
    embedding_query_prefix: str | None = None
    embedding_document_prefix: str | None = None
    reranker: str | None = None
    search_cache_mb: int = Field(default=128, ge=1)

    rate_limit: int = Field(default=1200, ge=0)
    tenant_rate_limit: int | None = Field(default=None, ge=0)
    trusted_proxies: Annotated[tuple[Annotated[str, AfterValidator(_proxy)], ...], NoDecode, _LISTED] = ()
    metrics_key: Annotated[SecretStr, AfterValidator(_long_enough)] | None = None
    otel_exporter: str | None = _named("OTEL_TRACES_EXPORTER")
    otel_endpoint: str | None = _named("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "OTEL_EXPORTER_OTLP_ENDPOINT")
    otel_protocol: str | None = _named("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL", "OTEL_EXPORTER_OTLP_PROTOCOL")

    access_token_seconds: int = Field(default=3600, ge=1)
    refresh_token_days: int = Field(default=90, ge=1)
    refresh_grace_seconds: int = Field(default=600, ge=0)
    advertise_iss: bool = True

    database_url: SecretStr | None = None
    database_connections: int = Field(default=32, ge=8)

    s3_bucket: str | None = _named("MEMHOLD_S3_BUCKET", "BUCKET_NAME")
    s3_prefix: str = "memhold"
    s3_addressing: Literal["auto", "path", "virtual"] = "auto"
    backup_key: BackupKey | None = None
    backup_previous_keys: Annotated[tuple[BackupKey, ...], NoDecode, _LISTED] = ()
    backup_retention_days: float = Field(default=30, gt=0, allow_inf_nan=False)
    aws_endpoint_url: str | None = _named("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL")
    aws_region: str | None = _named("AWS_REGION", "AWS_DEFAULT_REGION")
    aws_access_key_id: str | None = _named("AWS_ACCESS_KEY_ID")
    aws_secret_access_key: SecretStr | None = _named("AWS_SECRET_ACCESS_KEY")
    aws_session_token: SecretStr | None = _named("AWS_SESSION_TOKEN")

    @property
    def url(self) -> str:
        """What clients use, and the OAuth issuer. Never ends in a slash."""
        return self.public_url or f"http://127.0.0.1:{self.port}"

    @property
    def mcp_url(self) -> str:
        return f"{self.url}/mcp"

    @property
    def data_place(self) -> str:
        return "PostgreSQL" if self.database_url else str(self.data)

    @property
    def local_url(self) -> str:
        """How a command on this machine reaches the server."""
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host)
        return f"http://[{host}]:{self.port}" if ":" in host else f"http://{host}:{self.port}"

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.s3_bucket and self.database_url:
            raise ValueError(
                "MEMHOLD_S3_BUCKET (or BUCKET_NAME) copies SQLite files, so it would protect nothing beside "
                "MEMHOLD_DATABASE_URL. Unset it, and use PostgreSQL's own backups"
            )
        if self.s3_bucket and not self.backup_key:
            raise ValueError("MEMHOLD_BACKUP_KEY must be set with a bucket, since copies are always encrypted")
        return self


def load_settings(**overrides: Any) -> Settings:
    """From the environment, under `overrides` that are not None. Names each bad setting, and never shows its value."""
    given = {("PORT" if name == "port" else name): value for name, value in overrides.items() if value is not None}
    try:
        return Settings(**given)
    except ValidationError as error:
        problems = []
        for problem in error.errors():
            name = str(problem["loc"][0]) if problem["loc"] else ""
            variable = f"MEMHOLD_{name.upper()}" if name.islower() else name
            reason = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
            problems.append(f"{variable} {reason}.".strip())
        raise CannotStart("\n".join(problems)) from None
