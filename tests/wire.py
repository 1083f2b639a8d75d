"""Talks to the daemon over a bare socket, to send what an HTTP library would not."""

import contextlib
import functools
import http.client
import socket
import threading
import time

from harness import PATIENCE, Reply, encode, scene
from PIL import Image

SMALL = encode(scene(64, 48))


def connect(port):
    return socket.create_connection(("127.0.0.1", port), timeout=PATIENCE)


def refuses_connections(port):
    try:
        connect(port).close()
    except ConnectionError:
        return True
    return False


@contextlib.contextmanager
def serving(server):
    """Runs one of Python's own servers in a thread."""
    with server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()


def head(target, method="POST", **headers):
    lines = [f"{method} {target} HTTP/1.1", "Host: test"]
    lines += [f"{name.replace('_', '-')}: {value}" for name, value in headers.items()]
    return "\r\n".join([*lines, "", ""]).encode()


def whole(target, body):
    return head(target, Content_Length=len(body)) + body


def begin(daemon, data):
    """Opens a connection and sends `data` on it."""
    client = connect(daemon.port)
    client.sendall(data)
    return client


def read_reply(client):
    response = http.client.HTTPResponse(client)
    response.begin()
    return Reply(response.status, response.headers, response.read())


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.01)
    return result


def start_up_log(daemon):
    """A thread of its own writes the log, so a daemon can be ready before these lines show."""
    wait_until(lambda: "listening on" in daemon.log)
    return daemon.log


def stats(daemon):
    return daemon.request("GET", "/v1/stats").json


@functools.cache
def slow_request():
    """About half a minute of work, in steps so small that even a slow worker soon drops it."""
    first, *rest = [Image.new("L", (2, 2), frame % 2 * 255) for frame in range(400)]
    animation = encode(first, "GIF", save_all=True, append_images=rest)
    ops = "resize:width=128:height=128:fit=fill" + ",bilateral:sigma_space=8" * 28
    return whole(f"/v1/pipeline?ops={ops}", animation)


def occupy(daemon):
    """Holds a worker until the connection that this returns is closed."""
    client = begin(daemon, slow_request())
    wait_until(lambda: stats(daemon)["busy_workers"])
    return client


def enqueue(daemon):
    """Sends a small request to a daemon whose workers are all held."""
    client = begin(daemon, whole("/v1/copy", SMALL))
    wait_until(lambda: stats(daemon)["queue"]["length"])
    return client
