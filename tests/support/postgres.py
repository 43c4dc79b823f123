"""PostgreSQL on loopback: a server, its standby, PgBouncer in front of it, and nginx in front of its nodes."""

import atexit
import functools
import itertools
import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil
import psycopg

from tests.support.servers import TIMEOUT, free_port, wait_until

OWNER = "memhold"
_numbers = itertools.count(1)


def _as_ordinary_user():
    """PostgreSQL and PgBouncer refuse to run as root."""
    if os.geteuid():
        return {}
    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def _own_folder():
    """Outside pytest's folders, which no other user may enter."""
    folder = Path(tempfile.mkdtemp(prefix="memhold-postgres-"))
    if who := _as_ordinary_user():
        os.chown(folder, who["user"], who["group"])
    return folder


def _program(name):
    found = shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin")
    assert found, f"{name} is not on PATH: see .ci/install-services"
    program = Path(found).resolve()
    if os.geteuid() or all(parent.stat().st_mode & 0o001 for parent in program.parents):
        return program
    return _open_copy(program.parents[1]) / "bin" / program.name


@functools.cache
def _open_copy(prefix):
    """Only root may enter root's own folders. A conda prefix works wherever it is copied."""
    copy = _own_folder()
    atexit.register(shutil.rmtree, copy)
    unused = shutil.ignore_patterns("*node*", "minio", "weed", "terminfo", "man", "doc")
    for part in ("bin", "lib", "share"):
        shutil.copytree(prefix / part, copy / part, symlinks=True, ignore=unused, copy_function=_link_or_copy)
    return copy


def _link_or_copy(source, target):
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)


class _Service:
    def __init__(self):
        self.folder, self.port, self.process = _own_folder(), free_port(), None
        self.log = self.folder / "log"

    def url(self, database="postgres", user=OWNER):
        return f"postgresql://{user}@127.0.0.1:{self.port}/{database}"

    def sql(self, statement, database="postgres", user="postgres"):
        with psycopg.connect(self.url(database, user), autocommit=True, prepare_threshold=None) as connection:
            cursor = connection.execute(statement).set_result(-1)
            return cursor.fetchall() if cursor.description else None

    def run(self, name, *arguments):
        done = subprocess.run(**self._command(name, arguments), capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def launch(self, name, *arguments):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(**self._command(name, arguments), stdout=log, stderr=log)
        wait_until(self._answers, name)
        return self

    def stop(self, how=signal.SIGQUIT):
        if self.process and self.process.poll() is None:
            self.process.send_signal(how)
            self.process.wait(TIMEOUT)

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.__exit__()
            raise

    def __exit__(self, *error):
        self.stop()
        shutil.rmtree(self.folder, ignore_errors=True)

    def _command(self, name, arguments):
        words = list(map(str, [_program(name), *arguments]))
        return {"args": words, "cwd": self.folder, "env": {"PATH": os.environ["PATH"]}, **_as_ordinary_user()}

    def _answers(self):
        assert self.process.poll() is None, self.log.read_text()
        with suppress(psycopg.OperationalError):
            return self.sql("SELECT 1")


class Postgres(_Service):
    """`settings` are the server's. Databases belong to OWNER, who is no superuser, as on a managed service."""

    def __init__(self, standby_of=None, **settings):
        super().__init__()
        self.data, self._primary = self.folder / "data", standby_of
        self.settings = {"fsync": "off", "max_connections": 200, "dynamic_shared_memory_type": "mmap", **settings}

    def start(self):
        new = not self.data.exists()
        if new and self._primary:
            source = self._primary.url(user="postgres")
            self.run("pg_basebackup", "-d", source, "-D", self.data, "-R", "--checkpoint=fast", "--no-sync")
        elif new:
            self.run(
                "initdb", "-D", self.data, "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"
            )
        settings = {"listen_addresses": "127.0.0.1", "port": self.port, "unix_socket_directories": "", **self.settings}
        self.launch("postgres", "-D", self.data, *(f"--{name}={value}" for name, value in settings.items()))
        if new and not self._primary:
            self.sql(f"CREATE ROLE {OWNER} LOGIN")
        return self

    def new_database(self, options=""):
        name = f"memhold{next(_numbers)}"
        self.sql(f"CREATE DATABASE {name} OWNER {OWNER} STRATEGY file_copy {options}")
        return name

    def signal_all(self, how):
        """The server and every process that it has started."""
        server = psutil.Process(self.process.pid)
        server.suspend()
        for process in [*server.children(), server]:
            with suppress(psutil.NoSuchProcess):
                process.send_signal(how)

    def kill(self):
        self.signal_all(signal.SIGKILL)
        self.process.wait()


class PgBouncer(_Service):
    """In transaction mode, with few server connections, so that tenants are sure to share them."""

    def __init__(self, postgres, size=4):
        super().__init__()
        (self.folder / "users").write_text(f'"{OWNER}" ""\n"postgres" ""\n')
        (self.folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={postgres.port}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {self.port}\nunix_socket_dir =\n"
            f"auth_type = trust\nauth_file = users\npool_mode = transaction\ndefault_pool_size = {size}\n"
            "server_round_robin = 1\n"
        )
        for file in self.folder.iterdir():
            file.chmod(0o644)

    def start(self):
        return self.launch("pgbouncer", "pgbouncer.ini")

    def stop(self):
        super().stop(signal.SIGTERM)


@functools.cache
def shared():
    """One server for this process's tests, started when the first needs it."""
    return Postgres().__enter__()


def stop_shared():
    if shared.cache_info().currsize:
        shared().__exit__()
        shared.cache_clear()


def new_url():
    return shared().url(shared().new_database())


class Balancer(_Service):
    """nginx with the configuration that ships in deploy/, in front of two nodes."""

    def __init__(self):
        super().__init__()
        self.address = f"http://127.0.0.1:{self.port}"

    def over(self, first, second):
        site = (Path(__file__).parents[2] / "deploy/postgres/nginx.conf").read_text()
        for name, port in (("node1:", first.port), ("node2:", second.port), ("listen ", self.port)):
            site = site.replace(f"{name}8502", f"{name if name == 'listen ' else ''}127.0.0.1:{port}")
        paths = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        whole = f"daemon off; master_process off; pid pid; events {{}} http {{ access_log off; {paths}\n{site} }}"
        (self.folder / "nginx.conf").write_text(whole)
        (self.folder / "nginx.conf").chmod(0o644)
        return self

    def start(self):
        return self.launch("nginx", "-p", self.folder, "-c", "nginx.conf", "-e", "stderr")

    def stop(self):
        super().stop(signal.SIGTERM)

    def _answers(self):
        assert self.process.poll() is None, self.log.read_text()
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True
