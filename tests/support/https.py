"""An https host on loopback, and a fetcher to which every name means that host."""

import datetime
import json
import ssl
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from memhold.outbound import GuardedClient
from tests.support.servers import TIMEOUT

NAME = "client.test"


def _write_certificate(path):
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string(f"CN={NAME}")
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    signed = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName(NAME)]), False).sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(private + signed.public_bytes(pem))


class HttpsHost(ThreadingHTTPServer):
    """`pages` maps a path to a JSON document, a status, or a function that is given the handler."""

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.pages, self.asked, self.resolved, self.connections = {}, [], [], 0
        self.url, self._pem = f"https://{NAME}:{self.server_port}", folder / "host.pem"
        _write_certificate(self._pem)
        self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._tls.load_cert_chain(self._pem)
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def fetcher(self, **changes):
        usual = {"resolve": self.resolve, "permits": "127.0.0.1".__eq__, "tls": self._trusting, "seconds": TIMEOUT}
        return GuardedClient(**usual | changes)

    def resolve(self, name):
        self.resolved.append(name)
        return ["127.0.0.1"]

    def finish_request(self, request, client_address):
        self.connections += 1
        with suppress(OSError), self._tls.wrap_socket(request, server_side=True) as secured:
            super().finish_request(secured, client_address)

    def _trusting(self):
        return ssl.create_default_context(cafile=self._pem)

    def __exit__(self, *error):
        self.shutdown()
        super().__exit__(*error)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        page = self.server.pages.get(self.path, 404)
        if callable(page):
            return page(self)
        self.send_response(page if isinstance(page, int) else 200)
        self.send_header("Location", f"{self.server.url}/moved")
        self.end_headers()
        return self.wfile.write(json.dumps(page).encode())

    def do_POST(self):
        self.body = self.rfile.read(int(self.headers["Content-Length"]))
        self.do_GET()
