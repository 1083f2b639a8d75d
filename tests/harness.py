"""Starts the real daemon on loopback and talks to it."""

import http.client
import io
import json
import os
import re
import shutil
import signal
import socket
import ssl
import subprocess
import tempfile
import time
import urllib.parse
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("TEST_BUILD", ROOT / "build"))
CORPUS = Path(os.environ.get("TEST_CORPUS", ROOT.parent / "shared" / "corpus"))
SANITIZED = (BUILD / "rasterd").exists() and bool(
    re.search(rb"__[at]san_init", (BUILD / "rasterd").read_bytes())
)
EMULATED = bool(os.environ.get("TEST_EMULATED"))
# Without AVX2, a helper decodes every JPEG.
HAS_AVX2 = not EMULATED and " avx2 " in Path("/proc/cpuinfo").read_text()
# Such as "compute-sanitizer --error-exitcode 1".
GPU_WRAPPER = os.environ.get("TEST_GPU_WRAPPER", "").split()
# The seconds to wait for anything. Only a hang takes that long, even on a slow and busy machine.
PATIENCE = 120
os.environ["LSAN_OPTIONS"] = f"suppressions='{ROOT}/tests/leaks.supp':print_suppressions=0"

needs_corpus = pytest.mark.skipif(not CORPUS.is_dir(), reason=f"no public test images in {CORPUS}")


def needs_program(name):
    return pytest.mark.skipif(not shutil.which(name), reason=f"{name} is not installed")


def needs_helper(name):
    if EMULATED and name in {"rasterd-svg", "rasterd-pdf"}:
        return pytest.mark.skip(reason="an emulated process cannot copy itself as these helpers do")
    return pytest.mark.skipif(not (BUILD / name).exists(), reason=f"the build has no {name}")


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def meta(self):
        assert self.status == 200, self.body
        return json.loads(self.headers["X-Rasterd-Meta"])

    @property
    def image(self):
        assert self.status == 200, self.body
        return Image.open(io.BytesIO(self.body))

    @property
    def pixels(self):
        """Samples of 8 bits or more, even where the file holds indices or single bits."""
        image = self.image
        if image.mode in {"1", "P"} and image.format != "GIF":
            image = image.convert(
                ["L", "LA", "RGB", "RGBA"][self.meta["outputs"][0]["channels"] - 1]
            )
        return np.asarray(image)

    def problem(self, status, code):
        """Checks that this is the given error, and returns its detail."""
        assert self.status == status, self.body[:400]
        assert self.json["code"] == code, self.body
        return self.json["detail"]


_port_holders = []


def free_port():
    """A port that the system gives to no other process, but on which a server may listen.

    It stays bound here, so that tests which run side by side cannot be given the same one. A server
    can still bind it with SO_REUSEADDR, and until then connections to it are refused.
    """
    holder = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    _port_holders.append(holder)
    if len(_port_holders) > 32:  # The oldest has had its server for long.
        _port_holders.pop(0).close()
    return holder.getsockname()[1]


def form(**fields):
    """A multipart body and its headers. Bytes become files, anything else a field."""
    boundary = "rasterd-test-5f0c1d7e"
    body = b""
    for name, value in fields.items():
        is_file = isinstance(value, bytes)
        filename = f'; filename="{name}"' if is_file else ""
        head = f'--{boundary}\r\nContent-Disposition: form-data; name="{name}"{filename}\r\n\r\n'
        body += head.encode() + (value if is_file else str(value).encode()) + b"\r\n"
    headers = {"Content-Type": f"multipart/form-data; boundary={boundary}"}
    return body + f"--{boundary}--\r\n".encode(), headers


def make_certificate(folder):
    """The files of a self-signed certificate for 127.0.0.1, and of its key."""
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    command += " -subj /CN=localhost -addext subjectAltName=IP:127.0.0.1"
    files = ["-out", certificate, "-keyout", key]
    subprocess.run([*command.split(), *files], check=True, capture_output=True)
    return certificate, key


def descendant(pid, name):
    """The id of the process with that name at or under `pid`, or None."""
    if Path(f"/proc/{pid}/comm").read_text().strip() == name:
        return pid
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    children = (int(child) for each in lists for child in each.read_text().split())
    return next(filter(None, (descendant(child, name) for child in children)), None)


class Daemon:
    """A running rasterd. Leaving the `with` block checks that it stops cleanly."""

    def __init__(
        self,
        device,
        *options,
        env=None,
        port=None,
        listener=None,
        tls=None,
        open_files=None,
        folder=BUILD,
    ):
        """A `listener` is a socket to hand over as systemd does; `tls` a certificate and key.

        The device "stand-in" is the GPU path without a card: see tests/stand_in/.
        """
        program = "rasterd-stand-in" if device == "stand-in" else "rasterd"
        self._wrapper = GPU_WRAPPER if device in {"auto", "gpu"} else []
        self.device = device = "gpu" if device == "stand-in" else device
        self.port = listener.getsockname()[1] if listener else port or free_port()
        self._log = tempfile.NamedTemporaryFile()  # noqa: SIM115
        command = [*self._wrapper, folder / program]
        command += ["--listen", f"127.0.0.1:{self.port}", "--device", device, *map(str, options)]
        self.tls_context = ssl.create_default_context(cafile=tls[0]) if tls else None
        if tls:
            command += ["--tls-cert", tls[0], "--tls-key", tls[1]]
        if listener:
            command = [
                "sh",
                "-c",
                'LISTEN_PID=$$ LISTEN_FDS=1 exec "$@" 3<&0 </dev/null',
                "-",
                *command,
            ]
        if open_files:
            command = ["prlimit", f"--nofile={open_files}", *command]
        self.process = subprocess.Popen(
            command, stdin=listener, stderr=self._log, env=os.environ | (env or {})
        )

    @property
    def log(self):
        return Path(self._log.name).read_text(errors="replace")

    def __enter__(self):
        deadline = time.monotonic() + PATIENCE
        while self.process.poll() is None and time.monotonic() < deadline:
            try:
                if self.request("GET", "/readyz").status == 200:
                    return self
            except ConnectionError:
                pass
            time.sleep(0.02)
        self.process.kill()
        raise AssertionError(f"rasterd did not become ready:\n{self.log}")

    def __exit__(self, *_):
        if self._wrapper:
            # The wrapper gives its verdict only if the daemon under it ends by itself.
            os.kill(descendant(self.process.pid, "rasterd"), signal.SIGTERM)
        else:
            self.process.terminate()
        try:
            assert self.process.wait(PATIENCE) == 0, self.log[-8000:]
        finally:
            self.process.kill()
            self._log.close()

    def _connection(self):
        address = f"127.0.0.1:{self.port}"
        if self.tls_context:
            return http.client.HTTPSConnection(address, timeout=PATIENCE, context=self.tls_context)
        return http.client.HTTPConnection(address, timeout=PATIENCE)

    def request(self, method, target, body=None, headers=None):
        connection = self._connection()
        try:
            connection.request(method, target, body, headers or {})
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())
        finally:
            connection.close()

    def post(self, route, image, overlay=None, **params):
        """Sends files, or arrays as PNG, to /v1/ROUTE on the device under test."""
        query = urllib.parse.urlencode({"device": self.device} | params)
        body, headers = as_file(image), {}
        if overlay is not None:
            body, headers = form(image=body, overlay=as_file(overlay))
        return self.request("POST", f"/v1/{route}?{query}", body, headers)


def encode(image, format="PNG", **options) -> bytes:
    file = io.BytesIO()
    (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(
        file, format, **options
    )
    return file.getvalue()


def as_file(image):
    return image if isinstance(image, bytes) else encode(image, compress_level=1)


def scene(width, height, channels=3, seed=0):
    """A picture with gradients, hard edges and grain, like a photo."""
    random = np.random.default_rng(seed)

    def layer(cell, resampling):
        cells = random.integers(0, 256, (height // cell + 2, width // cell + 2), np.uint8)
        return np.asarray(Image.fromarray(cells).resize((width, height), resampling), float)

    planes = [
        0.6 * layer(40, Image.BICUBIC) + 0.4 * layer(17, Image.NEAREST) for _ in range(channels)
    ]
    grainy = np.stack(planes, -1) + random.normal(0, 4, (height, width, channels))
    pixels = grainy.clip(0, 255).astype(np.uint8)
    return pixels[..., 0] if channels == 1 else pixels


def largest_difference(a, b):
    a, b = np.asarray(a, float), np.asarray(b, float)
    assert a.shape == b.shape
    return np.abs(a - b).max()


def psnr(a, b):
    a, b = np.asarray(a, float), np.asarray(b, float)
    assert a.shape == b.shape
    return 10 * np.log10(255**2 / max(np.mean((a - b) ** 2), 1e-12))
