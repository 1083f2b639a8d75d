"""Clients that are too large, too slow, too many, or gone."""

import contextlib
import re
import select
import socket

import numpy as np
import pytest
from harness import PATIENCE, Daemon, encode, scene
from wire import SMALL, begin, enqueue, head, occupy, read_reply, stats, wait_until, whole


@pytest.fixture(scope="module")
def strict():
    with Daemon("cpu", "--max-body-bytes", "100kB") as daemon:
        yield daemon
        wait_until(lambda: stats(daemon)["memory"]["host"]["used"] == 0)


@pytest.fixture(scope="module")
def impatient():
    """Only for clients that are meant to run out of time."""
    with Daemon("cpu", "--upload-timeout", 3) as daemon:
        yield daemon
        wait_until(lambda: stats(daemon)["memory"]["host"]["used"] == 0)


def test_a_declared_size_is_refused_before_the_body(strict):
    with begin(strict, head("/v1/copy", Content_Length=10**12)) as client:
        detail = read_reply(client).problem(413, "too_large")
    assert "1000000000000" in detail and "100000 (max_body_bytes)" in detail


def test_a_client_that_sends_on_regardless_gets_the_error(strict):
    strict.post("copy", bytes(20_000_000)).problem(413, "too_large")
    strict.request("POST", "/v1/copy", iter([bytes(50_000)] * 400)).problem(413, "too_large")
    strict.post("copy", bytes(100_000)).problem(415, "unsupported_format")
    strict.post("nothing", bytes(20_000_000)).problem(404, "not_found")


def test_a_trickle_has_a_total_deadline(impatient):
    with begin(impatient, head("/v1/copy", Content_Length=1000)) as client:
        while not select.select([client], [], [], 0.1)[0]:
            client.sendall(b"x")
        assert "upload_timeout" in read_reply(client).problem(408, "upload_timeout")


def test_unfinished_heads_and_silence_end(impatient):
    with begin(impatient, head("/v1/copy")[:-2]) as unfinished, begin(impatient, b"PO") as silent:
        read_reply(unfinished).problem(408, "upload_timeout")
        assert silent.recv(1) == b""


def test_a_reader_that_stalls_is_cut_off(impatient):
    request = whole("/v1/pad?right=3000&bottom=3000&format=bmp", encode(np.zeros((1, 1, 3), "u1")))
    with begin(impatient, request) as client:
        wait_until(lambda: "route=/v1/pad status=499" in impatient.log)
        assert 0 < len(client.makefile("rb").read()) < 27_000_000


def test_a_full_queue_gives_503():
    with Daemon("cpu", "--workers", 1, "--queue-size", 1, "--request-timeout", "1h") as daemon:
        with occupy(daemon), enqueue(daemon):
            reply = daemon.post("copy", SMALL)
        wait_until(lambda: stats(daemon)["memory"]["host"]["used"] == 0)
    assert "queue_size" in reply.problem(503, "overloaded")
    assert reply.headers["Retry-After"] == "1"


def test_work_is_dropped_when_its_client_leaves():
    with Daemon("cpu", "--workers", 1, "--request-timeout", "1h") as daemon:
        with occupy(daemon):
            enqueue(daemon).close()
            wait_until(lambda: "route=/v1/copy status=499" in daemon.log)
        assert daemon.post("copy", SMALL).status == 200
        assert stats(daemon)["images"] == 1


def test_stalled_uploads_hold_no_worker_and_are_freed():
    with Daemon("cpu", "--upload-timeout", "1h") as daemon:
        with contextlib.ExitStack() as stack:
            for _ in range(500):
                stack.enter_context(begin(daemon, head("/v1/copy", Content_Length=10**6) + b"x"))
            wait_until(lambda: stats(daemon)["memory"]["host"]["used"] == 500)
            assert daemon.post("copy", SMALL).status == 200
        wait_until(lambda: stats(daemon)["connections"] == 1)
        assert stats(daemon)["memory"]["host"]["used"] == 0


def test_connections_beyond_the_limit_wait():
    request = whole("/v1/copy", SMALL)
    with (
        Daemon("cpu", "--max-connections", 1) as daemon,
        begin(daemon, request[:-1]) as first,
        begin(daemon, request) as second,
    ):
        second.settimeout(0.2)
        with pytest.raises(socket.timeout):
            second.recv(1)
        second.settimeout(PATIENCE)
        first.sendall(request[-1:])
        assert read_reply(first).status == 200
        assert read_reply(second).status == 200
        assert first.recv(1) == b""


@pytest.mark.parametrize("workers", [3, 80])
def test_idle_connections_cannot_use_up_the_descriptors(workers):
    daemon = Daemon("cpu", "--workers", workers, "--upload-timeout", "1h", open_files=512)
    with daemon, contextlib.ExitStack() as stack:
        for _ in range(600):
            stack.enter_context(begin(daemon, b""))
        assert daemon.request("GET", "/healthz").status == 200
        assert daemon.post("copy", encode(scene(64, 48), "TIFF")).image.size == (64, 48)
        warning = r"max_connections is lowered from 4096 to (\d+).* 512"
        lowered = wait_until(lambda: re.search(warning, daemon.log))
        assert 100 < int(lowered[1]) < 512 - 4 * workers


def test_an_unsent_reply_counts_at_its_full_size():
    target = "/v1/resize?width=2000&height=2000&fit=fill&format=bmp&reply=json"
    in_base64 = 2000 * 2000 * 3 * 4 // 3
    with Daemon("cpu") as daemon:
        with begin(daemon, whole(target, SMALL)) as client:
            client.recv(1, socket.MSG_PEEK)
            assert in_base64 < stats(daemon)["memory"]["host"]["used"] < 1.01 * in_base64
        wait_until(lambda: stats(daemon)["memory"]["host"]["used"] == 0)
