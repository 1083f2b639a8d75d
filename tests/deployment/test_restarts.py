"""Restarts under load fail no request. `pytest -s` shows the counts."""

import contextlib
import os
import socket
import subprocess
from dataclasses import replace

import pytest
from harness import ROOT, Daemon, encode, free_port, needs_program, scene
from wire import refuses_connections, stats, wait_until

from bench.traffic import Traffic, record

# Each test stops its load long before these times are up.
LOAD = {"connections": 8, "seconds": 900, "patience": 120}


def thumbnails(daemon):
    """Several pictures, so that a reply that reached the wrong client would show."""
    route = "/v1/resize?width=100"
    return [record(daemon, route, [encode(scene(640, 480, seed=i), "JPEG")]) for i in range(4)]


def serve_some(daemon):
    wait_until(lambda: stats(daemon)["images"] >= 10)


def check(traffic):
    outcome = traffic.stop()
    assert outcome.faults() == ""
    slowest = max(outcome.latencies_ms())
    print(f"{len(outcome.requests)} requests, all right; the slowest took {slowest:.0f} ms")


@pytest.mark.parametrize("connection", ["close", "keep-alive"])
def test_twenty_restarts_behind_an_activated_socket(connection):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        with Daemon("cpu", listener=listener) as daemon:
            exchanges = [replace(e, headers={"Connection": connection}) for e in thumbnails(daemon)]
        with Traffic(daemon.port, exchanges, **LOAD) as traffic:
            for _ in range(20):
                with Daemon("cpu", listener=listener) as daemon:
                    serve_some(daemon)
            with Daemon("cpu", listener=listener) as daemon:
                serve_some(daemon)
                check(traffic)


@contextlib.contextmanager
def haproxy(log_path, *instances):
    """Runs etc/haproxy.cfg as it is, and yields its port."""
    port = free_port()
    ports = zip(["FRONT", "FIRST", "SECOND"], [port, *instances], strict=True)
    env = os.environ | {name: f"127.0.0.1:{number}" for name, number in ports}
    command = ["haproxy", "-db", "-f", ROOT / "etc/haproxy.cfg"]
    with log_path.open("w") as log, subprocess.Popen(command, env=env, stdout=log) as process:
        try:
            wait_until(lambda: not refuses_connections(port))
            yield port
        finally:
            process.terminate()


@needs_program("haproxy")
def test_a_rolling_restart_behind_haproxy(tmp_path):
    with contextlib.ExitStack() as stack:

        def start(*options, port=None):
            """Returns a daemon, and a function that stops it before the test ends."""
            lifetime = stack.enter_context(contextlib.ExitStack())
            return lifetime.enter_context(Daemon("cpu", *options, port=port)), lifetime.close

        old = [start("--drain-delay=2"), start("--drain-delay=2")]
        exchanges = thumbnails(old[0][0])
        port = stack.enter_context(haproxy(tmp_path / "log", *(daemon.port for daemon, _ in old)))
        traffic = stack.enter_context(Traffic(port, exchanges, rate=200, **LOAD))
        for daemon, stop in old:
            serve_some(daemon)
            stop()
            serve_some(start(port=daemon.port)[0])
        check(traffic)

    log = (tmp_path / "log").read_text()
    assert " POST /v1/resize 200 " in log
    assert "width=" not in log
