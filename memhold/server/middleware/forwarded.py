"""Takes the caller's address from a proxy's header, but only from a proxy that the operator has named."""

from collections.abc import Sequence
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

FLY = "fly"


def _address(text: str) -> IPv4Address | IPv6Address | None:
    try:
        address = ip_address(text.strip())
    except ValueError:
        return None
    return (address.ipv4_mapped or address) if isinstance(address, IPv6Address) else address


class Forwarded:
    def __init__(self, app: ASGIApp, proxies: Sequence[str]) -> None:
        self._app = app
        self._on_fly = FLY in proxies
        self._networks = [ip_network(proxy) for proxy in proxies if proxy != FLY]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if (self._on_fly or self._networks) and scope["type"] == "http" and scope.get("client"):
            scope["client"] = (self._caller(scope["client"][0], Headers(scope=scope)), 0)
        await self._app(scope, receive, send)

    def _caller(self, peer: str, headers: Headers) -> str:
        if self._on_fly:
            return str(_address(headers.get("fly-client-ip", "")) or peer)
        # Each proxy appends the address that it saw. Entries before the last untrusted one could be forged.
        caller = _address(peer)
        for hop in reversed(",".join(headers.getlist("x-forwarded-for")).split(",")):
            if caller is None or not any(caller in network for network in self._networks):
                break
            if (previous := _address(hop)) is None:
                break
            caller = previous
        return str(caller or peer)
