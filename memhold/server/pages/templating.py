"""Templates and static files. `PACKAGE/NAME` lies in `memhold/server/PACKAGE/templates` or `.../static`."""

import hashlib
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

if TYPE_CHECKING:
    from jinja2 import Environment

_SERVER = Path(__file__).parent.parent
_MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml", ".png": "image/png"}


class _StaticFile(NamedTuple):
    body: bytes
    media_type: str
    version: str


@cache
def environment() -> "Environment":
    from jinja2 import Environment, FileSystemLoader, PrefixLoader, StrictUndefined

    loaders = {folder.parent.name: FileSystemLoader(folder) for folder in _SERVER.glob("*/templates")}
    made = Environment(
        loader=PrefixLoader(loaders),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    made.globals["static"] = static_url
    return made


@cache
def _static_files() -> dict[str, _StaticFile]:
    found = {}
    for path in _SERVER.glob("*/static/*"):
        if media_type := _MEDIA_TYPES.get(path.suffix):
            body = path.read_bytes()
            version = hashlib.sha256(body).hexdigest()[:12]
            found[f"{path.parent.parent.name}/{path.name}"] = _StaticFile(body, media_type, version)
    return found


def static_url(name: str) -> str:
    return f"/static/{name}?v={_static_files()[name].version}"


async def serve_static(request: Request) -> Response:
    file = _static_files().get(request.path_params["name"])
    if file is None:
        raise HTTPException(404)
    lasting = request.query_params.get("v") == file.version
    caching = "public, max-age=31536000, immutable" if lasting else "no-cache"
    return Response(file.body, headers={"Cache-Control": caching}, media_type=file.media_type)


def qr_code(text: str) -> str:
    """A `data:` address for an `<img>`. Dark on white in either theme, since not every scanner reads the reverse."""
    import segno

    return str(segno.make_qr(text, error="m").svg_data_uri(scale=5, light="#fff"))
