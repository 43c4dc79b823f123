"""Object stores on loopback: SeaweedFS or MinIO, a proxy that makes either fail, and one in memory for `make test`."""

import base64
import http.client
import os
import random
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
import time
from collections import Counter
from contextlib import ExitStack, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from memhold.storage.replica.errors import BucketDown
from memhold.storage.replica.objects import Listed
from memhold.storage.replica.s3 import S3Address, S3Objects
from tests.support.servers import clean_environment, wait_until

ACCESS_KEY, SECRET_KEY, BUCKET = "testkey", "testsecret", "copies"
MASTER_KEY = bytes(range(32))
BACKUP_KEY = base64.urlsafe_b64encode(MASTER_KEY).decode()


class MemoryObjects:
    def __init__(self, clock=time.time):
        self.clock, self._stored, self._lock = clock, {}, threading.RLock()

    def get(self, key):
        return self._stored.get(key, [None])[0]

    def put(self, key, data):
        with self._lock:
            self._stored[key] = (data, self.clock())

    def create(self, key, data):
        with self._lock:
            if absent := key not in self._stored:
                self.put(key, data)
            return absent

    def list(self, prefix, after=""):
        with self._lock:
            found = [(key, value) for key, value in self._stored.items() if key.startswith(prefix) and key > after]
        return iter(Listed(key, len(data), modified) for key, (data, modified) in sorted(found))

    def delete(self, keys):
        with self._lock:
            for key in keys:
                self._stored.pop(key, None)


class Link:
    """One server's way to an object store. `before` and `after` are called with each request's verb and key."""

    def __init__(self, objects):
        self._objects = objects
        self.down, self.requests = False, Counter()
        self.before = self.after = lambda verb, key: None

    def __getattr__(self, verb):
        def request(key, *rest):
            self.requests[verb] += 1
            if self.down:
                raise BucketDown("The bucket cannot be reached (unplugged).")
            self.before(verb, key)
            result = getattr(self._objects, verb)(key, *rest)
            self.after(verb, key)
            return result

        return request


def _free_ports(count):
    """Below the range that the system hands out. SeaweedFS also listens on each port plus 10,000."""
    while True:
        first = random.SystemRandom().randrange(11000, 22000)
        with suppress(OSError), ExitStack() as stack:
            for port in range(first, first + count):
                stack.enter_context(socket.create_server(("127.0.0.1", port)))
                stack.enter_context(socket.create_server(("127.0.0.1", port + 10000)))
            return range(first, first + count)


class S3Server:
    """`program` is `weed` or `minio`, found on PATH."""

    def __init__(self, program="weed"):
        assert shutil.which(program), f"{program} is not on PATH: see .ci/install-services"
        self._program = program

    def __enter__(self):
        self._folder = Path(tempfile.mkdtemp(prefix="s3-"))  # short, since it holds sockets
        self.port, *others = _free_ports(4)
        self.url = f"http://127.0.0.1:{self.port}"
        environment = clean_environment(
            self._folder,
            TMPDIR=self._folder,
            AWS_ACCESS_KEY_ID=ACCESS_KEY,
            AWS_SECRET_ACCESS_KEY=SECRET_KEY,
            MINIO_ROOT_USER=ACCESS_KEY,
            MINIO_ROOT_PASSWORD=SECRET_KEY,
            MINIO_UPDATE="off",
            MINIO_BROWSER="off",
            MINIO_CALLHOME_ENABLE="off",
        )
        with (self._folder / "log").open("w") as log:
            self._process = subprocess.Popen(
                self._command(*others), env=environment, stdout=log, stderr=log, start_new_session=True
            )
        try:
            wait_until(self._takes_objects, self._program)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *error):
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        shutil.rmtree(self._folder, ignore_errors=True)

    def objects(self, prefix, **changes):
        address = {"bucket": BUCKET, "endpoint": self.url, "access_key": ACCESS_KEY, "secret_key": SECRET_KEY}
        return S3Objects(S3Address(prefix=prefix, **address | changes))

    def variables(self, prefix=None, endpoint=None):
        """The environment of a server that copies itself here, under a new prefix unless one is given."""
        return {
            "MEMHOLD_S3_BUCKET": BUCKET,
            "MEMHOLD_S3_PREFIX": prefix or secrets.token_hex(6),
            "MEMHOLD_BACKUP_KEY": BACKUP_KEY,
            "AWS_ENDPOINT_URL_S3": endpoint or self.url,
            "AWS_ACCESS_KEY_ID": ACCESS_KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
        }

    def _command(self, master, volume, filer):
        folder = self._folder
        if self._program == "minio":
            options = ["--address", f"127.0.0.1:{self.port}", "--certs-dir", f"{folder}/certs", "--quiet"]
            return ["minio", "server", *options, f"{folder}/data"]
        return [
            *("weed", "server", f"-dir={folder}", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false"),
            *(f"-master.port={master}", f"-volume.port={volume}", f"-filer.port={filer}", "-volume.max=40"),
            *("-s3", f"-s3.port={self.port}", "-s3.port.iceberg=0", "-master.volumeSizeLimitMB=256"),
            *(f"-filer.localSocket={folder}/f.sock", f"-s3.localSocket={folder}/s.sock", "-volume.minFreeSpace=0"),
            "-master.peers=none",  # or it would first wait 15 seconds for an election
        ]

    def _takes_objects(self):
        assert self._process.poll() is None, (self._folder / "log").read_text()[-2000:]
        try:
            socket.create_connection(("127.0.0.1", self.port)).close()
            objects = self.objects("ready")
            with suppress(Exception):  # an earlier try may have made it
                objects._client.create_bucket(Bucket=BUCKET)
            objects.put("probe", b"probe")
        except (OSError, BucketDown):
            return False
        return True


class FaultyProxy(ThreadingHTTPServer):
    """Stands before an `S3Server`. `fault(method, path)` may sleep, and returns what to do with the request.

    None passes it on. A number answers with that status. "cut" passes it on and drops the reply. "unconditional"
    passes it on without If-None-Match. "bodiless" passes on the headers alone, as a sender that dies would.
    """

    def __init__(self, s3):
        super().__init__(("127.0.0.1", 0), _Forwarder)
        self.target, self.url = s3.port, f"http://127.0.0.1:{self.server_port}"
        self.fault = lambda method, path: None
        self.requests = Counter()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Killed servers leave connections half open."""


class _Forwarder(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        length = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(length)
        self.server.requests["LIST" if "list-type" in self.path else self.command] += 1
        fault = "cut" if len(body) < length else self.server.fault(self.command, self.path)
        status, headers, reply = (fault, {}, b"") if isinstance(fault, int) else self._forward(body, fault, length)
        if fault == "cut":
            self.close_connection = True
            return
        self.send_response_only(status)
        for name, value in (headers | {"Content-Length": len(reply)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(reply)

    do_PUT = do_POST = do_DELETE = do_GET

    def _forward(self, body, fault, length):
        if len(body) < length:
            return 400, {}, b""
        headers = dict(self.headers)
        if fault == "unconditional" and headers.pop("If-None-Match", None):
            headers = _signed_again(self.command, self.path, headers, body)
        upstream = http.client.HTTPConnection("127.0.0.1", self.server.target)
        try:
            upstream.request(self.command, self.path, None if fault == "bodiless" else body, headers)
            if fault == "bodiless":
                upstream.sock.shutdown(socket.SHUT_WR)
            reply = upstream.getresponse()
            kept = {name: reply.headers[name] for name in ("Content-Type", "ETag") if name in reply.headers}
            return reply.status, kept, reply.read()
        finally:
            upstream.close()

    def log_message(self, *arguments):
        pass


def _signed_again(method, path, headers, body):
    from botocore.auth import S3SigV4Auth
    from botocore.awsrequest import AWSRequest
    from botocore.credentials import Credentials

    request = AWSRequest(method, f"http://{headers['Host']}{path}", {"Host": headers["Host"]}, body)
    S3SigV4Auth(Credentials(ACCESS_KEY, SECRET_KEY), "s3", "us-east-1").add_auth(request)
    return dict(request.headers)
