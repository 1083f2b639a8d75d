"""Draining, and the daemon's part of systemd's protocols."""

import http.client
import os
import re
import shutil
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import BUILD, ROOT, Daemon
from wire import SMALL, begin, connect, occupy, read_reply, wait_until, whole

REQUEST = whole("/v1/copy", SMALL)


def refuses_connections(port):
    try:
        connect(port).close()
    except ConnectionError:
        return True
    return False


def test_sigterm_finishes_what_is_in_flight():
    daemon = Daemon("cpu")
    with daemon, begin(daemon, REQUEST[:-1]) as uploading, occupy(daemon) as working:
        daemon.process.terminate()
        wait_until(lambda: refuses_connections(daemon.port))
        uploading.sendall(REQUEST[-1:])
        for client in [uploading, working]:
            reply = read_reply(client)
            assert (reply.status, reply.headers["Connection"]) == (200, "close")
        daemon.process.wait(60)


def test_drain_delay_serves_while_unready():
    with Daemon("cpu", "--drain-delay", "1h") as daemon:
        daemon.process.terminate()
        wait_until(lambda: "draining" in daemon.log)
        daemon.request("GET", "/readyz").problem(503, "draining")
        assert daemon.request("GET", "/healthz").status == 200
        assert daemon.post("copy", SMALL).status == 200


def test_drain_timeout_ends_the_rest_with_503():
    daemon = Daemon("cpu", "--drain-timeout", 0)
    with daemon, begin(daemon, REQUEST[:-1]) as uploading, occupy(daemon) as working:
        daemon.process.terminate()
        read_reply(uploading).problem(503, "draining")
        read_reply(working).problem(503, "draining")
        daemon.process.wait(60)


def test_a_log_that_nobody_reads_stops_nothing():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        process = activate(listener, stderr=subprocess.PIPE)
        connection = http.client.HTTPConnection(*listener.getsockname(), timeout=60)
        for _ in range(600):
            connection.request("GET", "/nothing", headers={"X-Request-Id": "x" * 128})
            assert connection.getresponse().read()
        connection.close()
        process.terminate()
        assert process.wait(60) == 0


def activate(listener, *options, env=None, **arguments):
    """Starts a daemon on an inherited socket, as systemd does."""
    script = 'exec 3<&0 </dev/null; LISTEN_FDS=1 LISTEN_PID=$$ exec "$@"'
    command = ["sh", "-c", script, "sh", BUILD / "rasterd", "--device", "cpu", *options]
    return subprocess.Popen(command, stdin=listener, env=os.environ | (env or {}), **arguments)


@pytest.fixture
def manager(tmp_path):
    """The socket on which systemd would hear from the daemon."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as receiver:
        receiver.bind(str(tmp_path / "notify"))
        receiver.settimeout(60)
        yield receiver


def await_message(manager, start):
    while not manager.recv(200).startswith(start):
        pass


def test_notify_and_watchdog(manager):
    env = {"NOTIFY_SOCKET": manager.getsockname(), "WATCHDOG_USEC": "30000000"}
    with Daemon("cpu", env=env) as daemon:
        assert manager.recv(200).startswith(b"READY=1")
        assert manager.recv(200) == b"WATCHDOG=1"
        daemon.process.terminate()
        await_message(manager, b"STOPPING=1")
        daemon.process.wait(60)


def test_an_inherited_socket_beyond_loopback_needs_a_decision():
    with socket.create_server(("0.0.0.0", 0)) as listener:
        process = activate(listener, "--check-config", stderr=subprocess.PIPE)
        assert b"set token_file" in process.communicate(timeout=60)[1]
        assert process.returncode == 1


def test_twenty_restarts_under_load_fail_no_request(manager):
    done = threading.Event()

    def load(address):
        connection = http.client.HTTPConnection(*address, timeout=60)
        statuses = []
        while not done.is_set():
            connection.request("POST", "/v1/flip", SMALL)
            response = connection.getresponse()
            statuses.append(response.status if response.read() else None)
        connection.close()
        return statuses

    def start():
        env = {"NOTIFY_SOCKET": manager.getsockname()}
        process = activate(listener, "--log-level", "warning", env=env)
        await_message(manager, b"READY=1")
        return process

    def stop(process):
        process.terminate()
        assert process.wait(60) == 0

    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor(8) as pool:
        clients = [pool.submit(load, listener.getsockname()) for _ in range(8)]
        try:
            for _ in range(20):
                process = start()
                done.wait(0.03)
                stop(process)
        finally:
            done.set()
        last = start()
        try:
            statuses = [status for client in clients for status in client.result()]
        finally:
            stop(last)
    assert len(statuses) > 20
    assert set(statuses) == {200}


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
@pytest.mark.parametrize("unit", ["rasterd.service", "rasterd@0.service"])
def test_the_units_are_valid_and_hardened(tmp_path, unit):
    for source in [*(BUILD / "systemd").glob("*.service"), *(ROOT / "systemd").glob("*.socket")]:
        text = re.sub(r"(?m)^ExecStart=\S+", f"ExecStart={BUILD}/rasterd", source.read_text())
        (tmp_path / source.name).write_text(text)

    def analyze(*arguments):
        command = ["systemd-analyze", *arguments, tmp_path / unit]
        return subprocess.run(command, capture_output=True, text=True)

    verdict = analyze("verify", "--man=no")
    assert (verdict.returncode, verdict.stdout + verdict.stderr) == (0, "")
    security = analyze("security", "--offline=yes", "--threshold=20")
    assert security.returncode == 0, security.stdout
