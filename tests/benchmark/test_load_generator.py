"""The benchmark's figures are only as good as its load generator's checks."""

import http.server
import socketserver
import ssl

import pytest
from harness import PATIENCE, free_port, make_certificate, needs_program
from wire import serving

from bench.traffic import Exchange, Outcome, Request, send

PICTURE = bytes(range(256)) * 2000
UNHURRIED = {"seconds": PATIENCE, "patience": PATIENCE}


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
    with serving(http.server.ThreadingHTTPServer(("127.0.0.1", 0), Echo)) as server:
        yield server.server_port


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
    outcome = send(port, [exchange], connections=3, threads=2, requests=7, **UNHURRIED)
    assert outcome.verdicts() == {verdict: 7}


def test_a_reply_that_never_comes_is_stalled(port):
    outcome = send(port, [Exchange("/stall", b"x", [b"x"])], seconds=0.3, patience=0.1)
    assert outcome.verdicts() == {"stalled": 1}


def test_the_shortest_span_has_a_request(port):
    assert send(port, [Exchange("/", b"x", [b"x"])], seconds=0, patience=PATIENCE).verdicts() == {
        "right": 1
    }


def test_weights_set_the_mix(port):
    exchanges = [Exchange("/close", b"a", [b"a"], weight=9), Exchange("/close", b"b", [b"b"])]
    outcome = send(port, exchanges, connections=2, requests=20, **UNHURRIED)
    assert sorted(request.exchange for request in outcome.requests) == [0] * 18 + [1] * 2


@pytest.mark.parametrize("tls", [False, True])
def test_it_stops_when_the_server_is_gone(tmp_path, tls):
    for server in [free_port(), tmp_path / "socket"]:
        outcome = send(server, [Exchange("/", b"x", [b"x"])], tls, **UNHURRIED)
        assert outcome.verdicts() == {"broken": 1}


def check_verdicts(server, tls):
    exchanges = [Exchange(route, PICTURE, [PICTURE]) for route in ["/", "/close", "/error", "/cut"]]
    outcome = send(server, exchanges, tls, connections=2, requests=12, **UNHURRIED)
    assert outcome.verdicts() == {"right": 6, "wrong": 3, "broken": 3}


def test_a_unix_socket(tmp_path):
    with serving(socketserver.ThreadingUnixStreamServer(str(tmp_path / "socket"), Echo)):
        check_verdicts(tmp_path / "socket", tls=False)


@needs_program("openssl")
def test_tls(tmp_path):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*make_certificate(tmp_path))
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Echo)
    server.socket = context.wrap_socket(server.socket, server_side=True)
    with serving(server):
        check_verdicts(server.server_port, tls=True)


@pytest.mark.parametrize("count, rate", [(40, 100), (4, 4 / 0.34)])
def test_a_steady_rate_leaves_out_a_slow_start_where_it_can(count, rate):
    """Two clients of a server that takes 300 ms to start, and then 10 ms for each request."""
    ends = [0, 0, *(310 + 10 * i for i in range(count))]
    requests = [
        Request(ends[i + 2], ends[i + 2] - ends[i], 0, 200, "right", "") for i in range(count)
    ]
    assert Outcome(requests, 0).steady_rate(2) == pytest.approx(rate, rel=0.02)
