"""The benchmark's figures are only as good as its load generator's checks."""

import http.server
import threading

import pytest
from harness import free_port

from bench.traffic import Exchange, send

PICTURE = bytes(range(256)) * 2000


class Echo(http.server.BaseHTTPRequestHandler):
    """Returns the body, unless the path asks for a fault."""

    protocol_version = "HTTP/1.1"

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.path == "/stall":
            return
        self.send_response({"/busy": 503, "/error": 500}.get(self.path, 200))
        self.send_header("Content-Length", len(body) + (self.path == "/cut"))
        if self.path == "/close":
            self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(body)
        self.close_connection |= self.path == "/cut"

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def port():
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Echo) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server.server_port
        server.shutdown()


@pytest.mark.parametrize(
    "exchange, verdict",
    [
        (Exchange("/", PICTURE, [PICTURE]), "right"),
        (Exchange("/close", PICTURE, [PICTURE]), "right"),
        (Exchange("/", PICTURE, [PICTURE[:-1] + b"x"]), "wrong"),
        (Exchange("/", PICTURE, [PICTURE[:-1]]), "wrong"),
        (Exchange("/error", PICTURE, [PICTURE]), "wrong"),
        (Exchange("/", b"one two three", [b"one", b"three"], whole=False), "right"),
        (Exchange("/", b"one two three", [b"three", b"one"], whole=False), "wrong"),
        (Exchange("/", PICTURE, [PICTURE[:1000] + b"x"], whole=False), "wrong"),
        (Exchange("/busy", PICTURE, [PICTURE]), "refused"),
        (Exchange("/cut", PICTURE, [PICTURE]), "broken"),
    ],
)
def test_every_reply_gets_its_verdict(port, exchange, verdict):
    outcome = send(port, [exchange], connections=3, threads=2, requests=7, seconds=30)
    assert outcome.verdicts() == {verdict: 7}


def test_a_reply_that_never_comes_is_stalled(port):
    outcome = send(port, [Exchange("/stall", b"x", [b"x"])], seconds=0.3, patience=0.1)
    assert outcome.verdicts() == {"stalled": 1}


def test_weights_set_the_mix(port):
    exchanges = [Exchange("/close", b"a", [b"a"], weight=9), Exchange("/close", b"b", [b"b"])]
    outcome = send(port, exchanges, connections=2, requests=20, seconds=30)
    assert sorted(request.exchange for request in outcome.requests) == [0] * 18 + [1] * 2


def test_it_stops_when_the_server_is_gone():
    outcome = send(free_port(), [Exchange("/", b"x", [b"x"])], seconds=30)
    assert outcome.verdicts() == {"broken": 1}
