"""A relay on loopback that holds back each answer, as a distant server would."""

import socket
import socketserver
import threading
import time
from contextlib import suppress


class SlowRelay(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, port, seconds=0.15):
        super().__init__(("127.0.0.1", 0), _Connection)
        self.port, self.seconds = port, seconds
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        super().__exit__(*error)


class _Connection(socketserver.BaseRequestHandler):
    def handle(self):
        with socket.create_connection(("127.0.0.1", self.server.port)) as upstream:
            answers = threading.Thread(target=_pass_on, args=[upstream, self.request, self.server.seconds], daemon=True)
            answers.start()
            _pass_on(self.request, upstream, 0)
            answers.join()


def _pass_on(source, sink, seconds):
    with suppress(OSError):
        while data := source.recv(1 << 20):
            time.sleep(seconds)
            sink.sendall(data)
    with suppress(OSError):
        sink.shutdown(socket.SHUT_WR)
