"""Draining, and the daemon's part of systemd's protocols."""

import re
import socket
import subprocess

import pytest
from harness import BUILD, PATIENCE, ROOT, Daemon, free_port, needs_program
from wire import (
    SMALL,
    begin,
    connect,
    enqueue,
    head,
    occupy,
    read_reply,
    refuses_connections,
    stats,
    wait_until,
    whole,
)

REQUEST = whole("/v1/copy", SMALL)


def test_sigterm_finishes_what_is_in_flight():
    with Daemon("cpu", "--workers", 1, "--request-timeout", "1h") as daemon:
        with occupy(daemon):
            uploading, queued = begin(daemon, REQUEST[:-1]), enqueue(daemon)
            daemon.process.terminate()
            wait_until(lambda: refuses_connections(daemon.port))
        with uploading, queued:
            uploading.sendall(REQUEST[-1:])
            for client in [uploading, queued]:
                reply = read_reply(client)
                assert (reply.status, reply.headers["Connection"]) == (200, "close")
        daemon.process.wait(PATIENCE)


def test_drain_delay_serves_while_unready():
    with Daemon("cpu", "--drain-delay", "1h") as daemon:
        daemon.process.terminate()
        wait_until(lambda: daemon.request("GET", "/readyz").status != 200)
        daemon.request("GET", "/readyz").problem(503, "draining")
        assert daemon.request("GET", "/healthz").status == 200
        assert daemon.post("copy", SMALL).status == 200


def test_drain_timeout_ends_the_rest_with_503():
    daemon = Daemon("cpu", "--drain-timeout", 0, "--request-timeout", "1h")
    with daemon, begin(daemon, REQUEST[:-1]) as uploading:
        wait_until(lambda: stats(daemon)["memory"]["host"]["used"])
        with occupy(daemon) as working:
            daemon.process.terminate()
            read_reply(uploading).problem(503, "draining")
            read_reply(working).problem(503, "draining")
        daemon.process.wait(PATIENCE)


def test_a_log_that_nobody_reads_stops_nothing():
    port = free_port()
    command = [BUILD / "rasterd", "--device", "cpu", "--listen", f"127.0.0.1:{port}"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        try:
            wait_until(lambda: not refuses_connections(port))
            with connect(port) as client:
                for _ in range(600):
                    client.sendall(head("/nothing", "GET", X_Request_Id="x" * 128))
                    read_reply(client).problem(404, "not_found")
        finally:
            process.terminate()
        assert process.wait(PATIENCE) == 0


@pytest.fixture
def manager(tmp_path):
    """The socket on which systemd would hear from the daemon."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as receiver:
        receiver.bind(str(tmp_path / "notify"))
        receiver.settimeout(PATIENCE)
        yield receiver


def test_notify_and_watchdog(manager):
    env = {"NOTIFY_SOCKET": manager.getsockname(), "WATCHDOG_USEC": "30000000"}
    with Daemon("cpu", env=env) as daemon:
        assert manager.recv(200).startswith(b"READY=1")
        assert manager.recv(200) == b"WATCHDOG=1"
        daemon.process.terminate()
        wait_until(lambda: manager.recv(200).startswith(b"STOPPING=1"))
        manager.close()  # Unread messages would fill its queue, and block the daemon.
        daemon.process.wait(PATIENCE)


def test_an_inherited_socket_takes_the_place_of_listen():
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        Daemon("cpu", "--listen", "0.0.0.0:1", listener=listener) as daemon,
    ):
        assert daemon.post("copy", SMALL).status == 200


def test_an_inherited_socket_beyond_loopback_needs_a_decision():
    with socket.create_server(("0.0.0.0", 0)) as listener:
        daemon = Daemon("cpu", "--check-config", listener=listener)
        assert daemon.process.wait(PATIENCE) == 1
        assert "set token_file" in daemon.log


@needs_program("systemd-analyze")
@pytest.mark.parametrize("unit", ["rasterd.service", "rasterd@0.service"])
def test_the_units_are_valid_and_hardened(tmp_path, unit):
    for source in [*(BUILD / "systemd").iterdir(), *(ROOT / "systemd").iterdir()]:
        text = re.sub(r"=/\S*/bin/rasterd", f"={BUILD}/rasterd", source.read_text())
        (tmp_path / source.name).write_text(text)

    def analyze(*arguments):
        command = ["systemd-analyze", *arguments, tmp_path / unit]
        return subprocess.run(command, capture_output=True, text=True)

    verdict = analyze("verify", "--man=no")
    assert (verdict.returncode, verdict.stdout + verdict.stderr) == (0, "")
    security = analyze("security", "--offline=yes", "--threshold=20")
    assert security.returncode == 0, security.stdout
