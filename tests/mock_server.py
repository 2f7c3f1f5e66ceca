"""A server on loopback whose model is a toy, and whose replies have vLLM's and OpenAI's shapes."""

import contextlib
import json
import math
import re
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

BOS = "<|begin_of_text|>"


@contextlib.contextmanager
def listening(handler):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


class QuietHandler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def send(self, status, content, headers=()):
        with contextlib.suppress(ConnectionError):  # some tests kill the client
            self.send_response(status)
            for name, value in ({"Content-Length": len(content)} | dict(headers)).items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(b"" if self.command == "HEAD" else content)


def tokens_of(text):
    return re.findall(r"<\|\w+\|>| ?\w{1,4}|\W", text)


def logprob(before, token):
    """Every earlier token moves it, a start token too."""
    return -1 - zlib.crc32(repr([*before, token]).encode()) % 9000 / 1000


class Mock:
    """Tests set its attributes, to make it one kind of server or another."""

    def __init__(self):
        self.names, self.named, self.key = ["toy"], "toy-2025", None
        self.opening, self.rejects = [BOS], set()
        self.candidates = {"7": 0.4, "The": 0.3, "1": 0.1, " 1": 0.1, "x": 0.01}
        self.message = lambda _body: {"content": "7"}
        self.edit = lambda _body, _reply: None
        self.fault = lambda _body: None  # a status, "drop", "cut" or "garbled"
        self.bodies, self.headers = [], []

    def prompts(self, word):
        texts = (body.get("prompt") or body["messages"][0]["content"] for body in self.bodies)
        return [text for text in texts if word in text]

    def completion(self, body):
        prompt = self.opening + tokens_of(body["prompt"])
        tokens = [*prompt, " five"]
        logprobs = [None, *(logprob(tokens[:at], tokens[at]) for at in range(1, len(tokens)))]
        first = 0 if body["echo"] else -1
        choice = {"logprobs": {"tokens": tokens[first:], "token_logprobs": logprobs[first:]}}
        usage = {"prompt_tokens": len(prompt), "completion_tokens": 1}
        return {"model": self.named, "choices": [choice], "usage": usage}

    def chat(self, body):
        choice = {"message": self.message(body), "finish_reason": "stop", "logprobs": None}
        if body.get("logprobs") and self.candidates:
            top = [{"token": one, "logprob": math.log(p)} for one, p in self.candidates.items()]
            choice["logprobs"] = {"content": [top[0] | {"top_logprobs": top}]}
        return {"model": self.named, "choices": [choice]}

    def answer(self, path, headers, body):
        self.headers.append(headers)
        if self.key and headers["Authorization"] != f"Bearer {self.key}":
            return 401, {"error": {"message": f"Incorrect key: {headers['Authorization']}"}}
        if path == "/v1/models":
            return 200, {"data": [{"id": name} for name in self.names]}
        self.bodies.append(body)
        if unknown := self.rejects & {*body, body["model"]}:
            return 400, {"error": {"message": f"Unsupported: {unknown}"}}
        if isinstance(fault := self.fault(body), int):
            return fault, {"error": {"message": f"No luck for {headers['Authorization']}"}}
        reply = {"/v1/completions": self.completion, "/v1/chat/completions": self.chat}[path](body)
        self.edit(body, reply)
        return fault or 200, reply


@contextlib.contextmanager
def mock_server():
    mock = Mock()

    class Handler(QuietHandler):
        def do_POST(self):
            sent = self.rfile.read(int(self.headers["Content-Length"] or 0))
            status, reply = mock.answer(self.path, self.headers, json.loads(sent or "{}"))
            content = json.dumps(reply).encode()
            headers = {"Content-Type": "application/json", "Retry-After-Ms": 1}
            if status == "cut":
                self.send(200, content[:20], headers | {"Content-Length": len(content)})
            elif status == "garbled":
                self.send(200, content[:20], headers)
            elif status != "drop":
                self.send(status, content, headers)

        do_GET = do_POST

    with listening(Handler) as address:
        mock.url = f"{address}/v1"
        yield mock
