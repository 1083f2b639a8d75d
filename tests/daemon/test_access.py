"""Tokens, TLS, Unix sockets, CORS and the metrics address."""

import re
import signal
import socket
import subprocess

import pytest
from harness import BUILD, PATIENCE, Daemon, free_port, make_certificate, needs_program
from wire import SMALL, connect, head, read_reply, stats, wait_until, whole


def status_with(daemon, authorization):
    return daemon.request("POST", "/v1/copy", SMALL, {"Authorization": authorization}).status


@pytest.fixture
def tokens(tmp_path):
    path = tmp_path / "tokens"
    path.write_bytes(b"\xef\xbb\xbffirst-s3cret\r\n\r\n#disabled\r\n  second-s3cret \r\n")
    return path


def test_tokens_guard_all_but_the_probes_and_the_page(tokens):
    with Daemon("cpu", "--token-file", tokens) as daemon:
        for target in ["/healthz", "/readyz", "/", "/page.js"]:
            assert daemon.request("GET", target).status == 200
        for target in ["/v1/stats", "/metrics", "/openapi.json", "/v1/operations", "/nothing"]:
            reply = daemon.request("GET", target)
            reply.problem(401, "unauthorized")
            assert reply.headers["WWW-Authenticate"] == "Bearer"
        for right in ["Bearer first-s3cret", "bearer  second-s3cret"]:
            assert status_with(daemon, right) == 200
        for wrong in ["Bearer first", "Bearer #disabled", "Bearer ", "Basic first-s3cret"]:
            assert status_with(daemon, wrong) == 401


def test_sighup_reloads_the_tokens(tokens):
    with Daemon("cpu", "--token-file", tokens) as daemon:
        for content, logged in [("third\n", "reloaded"), ("not one\n", "keeping the old")]:
            tokens.write_text(content)
            daemon.process.send_signal(signal.SIGHUP)
            wait_until(lambda: logged in daemon.log)  # noqa: B023
            assert status_with(daemon, "Bearer third") == 200
            assert status_with(daemon, "Bearer first-s3cret") == 401


def test_the_log_has_a_line_a_request_and_no_secrets(tokens):
    headers = {"Authorization": "Bearer first-s3cret", "X-Request-Id": 'a" status=0'}
    with Daemon("cpu", "--token-file", tokens, "--log-level", "debug") as daemon:
        for target in [
            "/v1/text?text=s3cret",
            "/v1/copy?s3cret",
            "/s3cret",
            "/pipeline?key=s3cret",
        ]:
            daemon.request("POST", target, SMALL, headers)
        wait_until(lambda: daemon.log.count(r'id="a\" status=0"') == 4)
        assert "s3cret" not in daemon.log
        assert re.search(r"client=127.0.0.1 route=/v1/text status=200 code=ok ms=\d", daemon.log)


def test_the_metrics_address_serves_that_alone(tokens):
    port = free_port()
    with Daemon("cpu", "--token-file", tokens, "--metrics-listen", f"127.0.0.1:{port}"):
        for target, status in [("/metrics", 200), ("/v1/stats", 404), ("/v1/copy", 404)]:
            with connect(port) as client:
                client.sendall(head(target, "GET"))
                assert read_reply(client).status == status


def test_cors_is_for_listed_origins_only():
    def headers_for(daemon, method, origin):
        return daemon.request(method, "/v1/copy", SMALL, {"Origin": origin}).headers

    allow = "Access-Control-Allow-Origin"
    with Daemon("cpu", "--cors-origins", "https://a.test/, http://b.test:8080") as daemon:
        for method in ["OPTIONS", "POST", "PUT"]:
            for origin in ["https://a.test", "http://b.test:8080"]:
                assert headers_for(daemon, method, origin)[allow] == origin
            for origin in ["https://a.test.example", "http://b.test", "null"]:
                assert allow not in headers_for(daemon, method, origin)
        preflight = headers_for(daemon, "OPTIONS", "https://a.test")
        assert "Authorization" in preflight["Access-Control-Allow-Headers"]
    with Daemon("cpu") as daemon:
        assert allow not in headers_for(daemon, "POST", "https://a.test")


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Sec-Fetch-Mode": "cors"}, 200),  # As Node's fetch sends it.
        ({"Origin": "https://public.test", "Sec-Fetch-Site": "same-origin"}, 200),
        ({"Origin": "http://lan.test:8417", "Host": "lan.test:8417"}, 200),
        ({"Origin": "http://lan.test", "Host": "lan.test:8417"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "https://a.test", "Sec-Fetch-Site": "cross-site"}, 403),
        ({"Origin": "http://localhost:3000", "Sec-Fetch-Site": "same-site"}, 403),
    ],
)
def test_without_tokens_a_post_from_another_origin_is_refused(server, headers, status):
    reply = server.request("POST", "/v1/copy", SMALL, headers)
    assert reply.status == status
    if status == 403:
        assert "cors_origins" in reply.problem(403, "forbidden")
    assert server.request("GET", "/", headers=headers).status == 200


def test_a_listed_origin_or_a_token_may_post(tokens):
    headers = {"Origin": "https://a.test", "Sec-Fetch-Site": "cross-site"}
    headers["Authorization"] = "Bearer first-s3cret"
    for options in [("--cors-origins", "https://a.test"), ("--token-file", tokens)]:
        with Daemon("cpu", *options) as daemon:
            assert daemon.request("POST", "/v1/copy", SMALL, headers).status == 200


def test_a_unix_socket(tmp_path):
    path, port = tmp_path / "s", free_port()
    with socket.socket(socket.AF_UNIX) as stale:
        stale.bind(str(path))
    daemon = Daemon("cpu", "--listen", f"unix:{path},127.0.0.1:{port}", port=port)
    with daemon, socket.socket(socket.AF_UNIX) as client:
        second = subprocess.run(
            [BUILD / "rasterd", "--listen", f"unix:{path}"], capture_output=True
        )
        assert b"Address already in use" in second.stderr
        client.connect(str(path))
        client.sendall(whole("/v1/copy", SMALL))
        assert read_reply(client).image.size == (64, 48)
    assert not path.exists()


@needs_program("openssl")
def test_tls(tmp_path):
    def begin(data):
        client = daemon.tls_context.wrap_socket(connect(daemon.port), server_hostname="127.0.0.1")
        client.sendall(data)
        return client

    def exchange(data):
        with begin(data) as client:
            return read_reply(client)

    with Daemon("cpu", "--drain-timeout", 0, tls=make_certificate(tmp_path)) as daemon:
        large = exchange(whole("/v1/pad?right=900&bottom=900&format=bmp", SMALL))
        assert exchange(whole("/v1/copy?format=png", large.body)).image.size == (964, 948)
        exchange(head("/v1/copy", Content_Length=10**12)).problem(413, "too_large")
        with begin(head("/v1/copy", Content_Length=10) + b"x") as uploading:
            wait_until(lambda: stats(daemon)["memory"]["host"]["used"] == 1)
            daemon.process.terminate()
            read_reply(uploading).problem(503, "draining")
        daemon.process.wait(PATIENCE)
