"""A scripted stand-in for Anthropic's Messages API, on loopback."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class _Messages(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        turn = len(self.server.requests)
        self.server.requests.append(request)
        calls = [
            {"type": "tool_use", "id": f"toolu_{turn}", "name": "memory", "input": command}
            for command in self.server.commands[turn : turn + 1]
        ]
        message = {
            "id": f"msg_{turn}",
            "type": "message",
            "role": "assistant",
            "model": request["model"],
            "content": calls or [{"type": "text", "text": "Done."}],
            "stop_reason": "tool_use" if calls else "end_turn",
            "usage": {"input_tokens": 1, "output_tokens": 1},
        }
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(message).encode())

    def log_message(self, *_):
        pass


@contextmanager
def stand_in(commands):
    """It asks for the memory tool with each of `commands` in turn. The server's `requests` are what it was sent."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Messages) as server:
        server.commands, server.requests, server.url = commands, [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
