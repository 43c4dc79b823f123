"""Embeddings endpoints on loopback: llama.cpp's server, and a small one around the default model that can fail."""

import json
import subprocess
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import urllib3

from tests.support.servers import free_port, wait_until

KEY = "sk-test-0123456789"


class FaultyEndpoint:
    """`embed` gives a text's vector. `fault` sees each request's texts, and may return a status and headers."""

    def __init__(self, embed):
        self.embed, self.fault, self.requests = embed, lambda texts: None, []
        endpoint = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                status, headers, reply = endpoint._answer(self.path, self.headers["Authorization"], body)
                data = json.dumps(reply).encode()
                with suppress(OSError):
                    self.send_response(status)
                    for name, value in {**headers, "Content-Length": len(data)}.items():
                        self.send_header(name, str(value))
                    self.end_headers()
                    self.wfile.write(data)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def _answer(self, path, authorization, body):
        self.requests.append(body)
        if path != "/v1/embeddings":
            return 404, {}, {}
        if authorization != f"Bearer {KEY}":
            return 401, {}, {"error": f"Incorrect key: {authorization}"}
        if fault := self.fault(body["input"]):
            return *fault, {"error": f"Could not embed {body['input']}"}
        data = [{"index": index, "embedding": self.embed(text)} for index, text in enumerate(body["input"])]
        return 200, {}, {"data": data[::-1]}

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self._server.shutdown()
        self._server.server_close()


class LlamaServer:
    """It takes texts of up to `tokens` tokens."""

    def __init__(self, model, tokens=512):
        self._port, self._model, self._tokens = free_port(), model, str(tokens)
        self.url = f"http://127.0.0.1:{self._port}"

    def start(self):
        address = ["--host", "127.0.0.1", "--port", str(self._port), "--api-key", KEY]
        limits = ["--threads", "1", "--ubatch-size", self._tokens, "--batch-size", self._tokens]
        command = ["llama-server", "--model", str(self._model), "--embeddings", *address, *limits]
        self._process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        wait_until(self._answers, "llama-server")
        return self

    def stop(self):
        self._process.kill()
        self._process.wait()

    def _answers(self):
        assert self._process.poll() is None
        time.sleep(0.1)
        with suppress(urllib3.exceptions.HTTPError):
            return urllib3.request("GET", f"{self.url}/health", retries=False).status == 200

    def __enter__(self):
        return self.start()

    def __exit__(self, *error):
        self.stop()


def write_gguf(folder: Path, target: Path) -> Path:
    """Converts a BERT model with mean pooling for llama.cpp, whose own converter needs PyTorch."""
    import gguf
    from safetensors.numpy import load_file

    config = json.loads((folder / "config.json").read_text())
    vocabulary = json.loads((folder / "tokenizer.json").read_text(encoding="utf-8"))["model"]["vocab"]
    writer = gguf.GGUFWriter(target, "bert")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_layer_norm_eps(config["layer_norm_eps"])
    writer.add_causal_attention(False)
    writer.add_pooling_type(gguf.PoolingType.MEAN)
    writer.add_tokenizer_model("bert")
    writer.add_token_type_count(config["type_vocab_size"])
    # llama.cpp marks the pieces that start a word, where BERT marks those that do not.
    pieces = sorted(vocabulary, key=vocabulary.get)
    writer.add_token_list([p if p[0] + p[-1] == "[]" else p[2:] if p.startswith("##") else f"▁{p}" for p in pieces])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.BERT, config["num_hidden_layers"])
    for name, tensor in load_file(folder / "model.safetensors").items():
        if not name.startswith("pooler") and (known := names.get_name(name, (".weight", ".bias"))):
            writer.add_tensor(known, tensor)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return target
