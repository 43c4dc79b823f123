"""The server behind nginx with TLS, configured by deploy/nginx.conf."""

import shutil
import socket
import subprocess
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from memhold.client.http import Client
from tests.support.oauth import Connector, granted
from tests.support.servers import OPERATOR_KEY, TIMEOUT, Agent, ThreadServer, free_port, wait_until
from tests.support.sign_in import PASSWORD, Visitor

pytestmark = pytest.mark.services


def make_certificate(folder):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "localhost")])
    day = timedelta(days=1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    builder = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), critical=False)
    pem = serialization.Encoding.PEM
    (folder / "fullchain.pem").write_bytes(builder.sign(key, hashes.SHA256()).public_bytes(pem))
    (folder / "privkey.pem").write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )


@contextmanager
def nginx(folder, port, upstream):
    site = (Path(__file__).parents[2] / "deploy/nginx.conf").read_text()
    site = site.replace("listen 443", f"listen 127.0.0.1:{port}").replace("127.0.0.1:8502", f"127.0.0.1:{upstream}")
    paths = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (folder / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; events {}\n"
        f"http {{ access_log off; {paths}\n{site.replace('/etc/ssl/memhold', str(folder))}}}"
    )
    program = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
    assert program, "nginx is not on PATH: see .ci/install-services"

    def listens():
        assert process.poll() is None
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    with subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            wait_until(listens, "nginx")
            yield
        finally:
            process.kill()


def test_from_an_invitation_to_a_saved_memory_over_tls(tmp_path, monkeypatch, cli):
    port = free_port()
    url = f"https://localhost:{port}"
    make_certificate(tmp_path)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "fullchain.pem"))
    with (
        ThreadServer(tmp_path, public_url=url, trusted_proxies="127.0.0.1") as server,
        nginx(tmp_path, port, server.port),
    ):
        server.url, server.anonymous, operator = url, Client(url, timeout=TIMEOUT), Agent(url, OPERATOR_KEY)
        cli.text(operator, "tenant", "create", "acme")
        invitation = cli.json(operator, "user", "invite", "ada", "--tenant", "acme", "--role", "admin")["url"]
        assert invitation.startswith(f"{url}/")
        invited = Visitor(url)
        invited.get(invitation)
        invited.submit(password=PASSWORD)

        challenge = server.anonymous.send("POST", "/mcp", b"{}").headers["www-authenticate"]
        assert f'resource_metadata="{url}/' in challenge
        metadata = server.anonymous.send("GET", "/.well-known/oauth-authorization-server").json()
        assert (metadata["issuer"].rstrip("/"), metadata["token_endpoint"]) == (url, f"{url}/token")

        connector, browser = Connector(server), Visitor(url)
        browser.get(connector.authorize_path())
        browser.sign_in("acme", "ada")
        assert browser.cookies and all(cookie["secure"] for cookie in browser.cookies.values())
        agent = connector.agent(granted(connector.refresh(connector.connect(browser))))
        saved = agent.save("Deploys are on Tuesdays")
        assert agent.search("when do we deploy") == [saved]

        cli.text(agent, "doctor")
        cli.text(operator, "backup", "save", tmp_path / "backup.zip")
        assert cli.json(None, "backup", "verify", tmp_path / "backup.zip")["databases"][0]["memories"] == 1
