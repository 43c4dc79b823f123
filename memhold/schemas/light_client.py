"""The client that a server hands out at `/client`."""

from memhold import __version__
from memhold.schemas.base import Reply

WHEEL_PATH = f"/client/memhold-{__version__}-py3-none-any.whl"


class ClientOffer(Reply):
    """`wheel` is a URL. `build` changes with the client's source, also within one version."""

    wheel: str
    version: str
    build: str = ""
