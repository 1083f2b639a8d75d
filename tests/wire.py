"""Talks to the daemon over a bare socket, to send what an HTTP library would not."""

import functools
import http.client
import socket
import time

from harness import Reply, encode, scene

SMALL = encode(scene(64, 48))
SLOW_TARGET = "/v1/pipeline?ops=" + ",".join(["bilateral:sigma_space=8"] * 4)


@functools.cache
def slow_image():
    """SLOW_TARGET keeps a CPU worker busy with this for most of a second."""
    return encode(scene(640, 480), "JPEG")


def connect(port):
    return socket.create_connection(("127.0.0.1", port), timeout=60)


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
    deadline = time.monotonic() + 30
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.01)
    return result


def stats(daemon):
    return daemon.request("GET", "/v1/stats").json


def occupy(daemon):
    """Sends a slow request, and returns its connection once a worker has it."""
    client = begin(daemon, whole(SLOW_TARGET, slow_image()))
    wait_until(lambda: stats(daemon)["busy_workers"])
    return client
