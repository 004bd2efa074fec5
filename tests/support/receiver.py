"""A webhook's receiver on loopback, which can be told to fail, hang or redirect."""

import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from typing import NamedTuple

#: Longer than the test deployments' KINETUNE_WEBHOOK_TIMEOUT_S.
HANG_S = 2


class Post(NamedTuple):
    path: str
    headers: dict
    body: bytes
    answer: int | str


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        answer = next(self.server.answers, 204)
        self.server.posts.append(Post(self.path, dict(self.headers), body, answer))
        if answer == "hang":
            time.sleep(HANG_S)
            return
        with suppress(ConnectionError):
            self.send_response(answer)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

    def log_message(self, *_):
        pass


class Receiver(ThreadingHTTPServer):
    """`answers` yields a status or "hang" for each post. After those, it answers 204."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/private-path"
        self.answers, self.posts = iter(()), []

    def taken(self):
        """The ids of the events that it accepted, each once, in order."""
        return list(dict.fromkeys(each.headers["webhook-id"] for each in self.posts if each.answer == 204))


@contextmanager
def receiving():
    with Receiver() as receiver:
        Thread(target=receiver.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield receiver
        finally:
            receiver.shutdown()
