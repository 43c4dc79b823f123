"""Follows the discovery chain as a connector does: the 401, the resource's metadata, the issuer's, and its keys."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from memhold.client.doctor.check import Check
from memhold.client.doctor.context import DoctorContext
from memhold.client.http import Client
from memhold.local_files import LOOPBACK_HOSTS

_NAME = "sign-in"
_PROXY = "Have the proxy in front of the server pass on every path, and the WWW-Authenticate header."
_ENDPOINTS = ("authorization_endpoint", "token_endpoint", "registration_endpoint", "jwks_uri")


class _Broken(Exception):
    pass


def checks(context: DoctorContext) -> Iterator[Check]:
    if context.reachable:
        try:
            yield _follow(Client(context.client.url, timeout=context.client.timeout))
        except _Broken as error:
            yield Check(_NAME, "fail", str(error), _PROXY)


def _follow(stranger: Client) -> Check:
    """Asks only the URL that it was given. Where the chain leads elsewhere, that is the finding."""
    response = stranger.send("POST", "/mcp", b"{}")
    if response.status == 421:
        detail = f"the server does not answer as {stranger.url}"
        return Check(_NAME, "fail", detail, f"Set MEMHOLD_PUBLIC_URL={stranger.url} on the server, and restart it.")
    pointer = re.search(
        r'resource_metadata="(https?://[^/"]+)(/[!#-~]*)"', response.headers.get("www-authenticate", "")
    )
    if response.status != 401 or pointer is None:
        raise _Broken(f"/mcp answers a stranger with HTTP {response.status} and no pointer to sign-in metadata")
    public, resource = pointer[1], _document(stranger, pointer[2])
    if (resource.get("resource"), resource.get("authorization_servers")) != (f"{public}/mcp", [public]):
        raise _Broken(f"the resource metadata does not name {public}/mcp and its issuer")
    issuer = _document(stranger, "/.well-known/oauth-authorization-server")
    if issuer.get("issuer") != public or not all(str(issuer.get(name)).startswith(f"{public}/") for name in _ENDPOINTS):
        raise _Broken(f"the issuer's metadata does not name {public} and its endpoints")
    if "S256" not in issuer.get("code_challenge_methods_supported", ()):
        raise _Broken("the issuer's metadata does not offer PKCE")
    if not _document(stranger, issuer["jwks_uri"].removeprefix(public)).get("keys"):
        raise _Broken("the server publishes no signing key")
    # Each refuses an empty request in OAuth's own words, unless a proxy answers in its place.
    for path in (issuer[name].removeprefix(public) for name in ("registration_endpoint", "token_endpoint")):
        refusal = stranger.send("POST", path, b"", {"Content-Type": "application/x-www-form-urlencoded"})
        if refusal.status != 400 or "error" not in refusal.fields():
            raise _Broken(f"{path} answered HTTP {refusal.status}, not as memhold does")
    return _public_url(public, stranger.url)


def _document(stranger: Client, path: str) -> dict[str, Any]:
    response = stranger.send("GET", path)
    if response.status != 200 or not response.fields():
        raise _Broken(f"{path} answered HTTP {response.status}, and not with its JSON document")
    return response.fields()


def _public_url(public: str, used: str) -> Check:
    public_is_local, used_is_local = (urlsplit(url).hostname in LOOPBACK_HOSTS for url in (public, used))
    if not public_is_local and not public.startswith("https:"):
        detail = f"the public URL {public} is not https, so only keys work"
        return Check(_NAME, "warn", detail, "Serve it over TLS, and set MEMHOLD_PUBLIC_URL to the https URL.")
    if public == used.lower().removesuffix(":443" if used.startswith("https:") else ":80"):
        where = "clients on this machine" if public_is_local else "connectors"
        return Check(_NAME, "pass", f"{where} can sign in at {public}/mcp")
    detail = f"the server's public URL is {public}, so a client that is given {used}/mcp cannot sign in"
    correct = f"set MEMHOLD_PUBLIC_URL={used} on the server"
    # On the server's own machine, the local address is expected to differ.
    if used_is_local and (not public_is_local or urlsplit(public).port == urlsplit(used).port):
        fix = f"If {public} is right, check it with `memhold doctor --url {public}`. If not, {correct}."
        return Check(_NAME, "warn", detail, fix)
    return Check(_NAME, "fail", detail, f"Give clients {public}/mcp, or {correct}.")
