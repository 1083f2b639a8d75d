"""Sends load to a local server through bench/load, and reads what became of each request."""

import collections
import functools
import io
import json
import math
import resource
import subprocess
import tarfile
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import numpy.typing as npt

from tests.harness import BUILD, Daemon, form

GENERATOR = BUILD / "bench" / "rasterd-load"

# A port of 127.0.0.1, or a Unix socket.
Server = int | Path


@dataclass(frozen=True)
class Exchange:
    """A request, and the reply that it must get."""

    route: str
    body: bytes
    expected: list[bytes]  # The whole reply, or the parts of it that never change.
    headers: dict[str, str] = field(default_factory=dict)
    status: int = 200
    whole: bool = True
    weight: int = 1
    method: str = "POST"

    def weighted(self, weight: int) -> Self:
        return replace(self, weight=weight)

    def message(self) -> bytes:
        headers = {"Host": "localhost", "Content-Length": str(len(self.body))} | self.headers
        lines = [f"{self.method} {self.route} HTTP/1.1", *(f"{k}: {v}" for k, v in headers.items())]
        return "\r\n".join([*lines, "", ""]).encode() + self.body


def record(daemon: Daemon, route: str, files: Sequence[bytes]) -> Exchange:
    """Sends one request. The same request must get the same bytes ever after."""
    body, headers = form(image=files[0], overlay=files[1]) if files[1:] else (files[0], {})
    reply = daemon.request("POST", route, body, headers)
    if reply.status != 200:
        code = json.dumps(reply.json["code"]).encode()
        return Exchange(route, body, [code], headers, reply.status, whole=False)
    if reply.headers["Content-Type"] != "application/x-tar":
        return Exchange(route, body, [reply.body], headers)
    with tarfile.open(fileobj=io.BytesIO(reply.body)) as tar:
        members = (tar.extractfile(member) for member in tar if Path(member.name).stem != "meta")
        outputs = [member.read() for member in members if member]
    return Exchange(route, body, outputs, headers, whole=False)


class Request(NamedTuple):
    ended_ms: float
    latency_ms: float
    exchange: int
    status: int
    verdict: str  # right, wrong, refused (503), broken or stalled.
    meta: str


@dataclass
class Outcome:
    requests: list[Request]  # In the order of their ends.
    cpu_seconds: float  # The generator's own.

    @functools.cached_property
    def started_ms(self) -> float:
        return min(request.ended_ms - request.latency_ms for request in self.requests)

    @property
    def seconds(self) -> float:
        return (self.requests[-1].ended_ms - self.started_ms) / 1e3

    @functools.cached_property
    def _right_spans(self) -> npt.NDArray[np.float64]:
        """When each request that had its right reply began and ended, in seconds."""
        right = [
            (r.ended_ms - r.latency_ms, r.ended_ms) for r in self.requests if r.verdict == "right"
        ]
        return (np.array(right, np.float64).reshape(-1, 2) - self.started_ms) / 1e3

    def rate(self, start: float, end: float) -> float:
        """A request that straddles the span counts in part, which steadies a slow workload."""
        inside = np.diff(self._right_spans.clip(start, end)) / np.diff(self._right_spans)
        return float(inside.sum()) / (end - start)

    def steady_rate(self, connections: int, warm_up: float = 0) -> float:
        """Leaves out the first and last request of each connection, which meet a lighter load.

        Where that leaves too little, it is the rate from the first request to the last reply.
        """
        began, ended = self._right_spans.T
        if len(began) >= 4 * connections:
            start = max(warm_up, ended[np.argsort(began)[:connections]].max())
            end = began[-connections:].min()
            if end > start:
                return self.rate(float(start), float(end))
        return len(began) / self.seconds

    def latencies_ms(self, start: float = 0, end: float = math.inf) -> list[float]:
        """Of the right requests that were in flight at some time in this span of seconds."""
        began, ended = self._right_spans.T
        return list(1e3 * (ended - began)[(ended > start) & (began < end)])

    def verdicts(self) -> collections.Counter[str]:
        return collections.Counter(request.verdict for request in self.requests)

    def faults(self, *allowed: str) -> str:
        """Counts the requests that were neither right nor `allowed`, and shows the first."""
        bad = [request for request in self.requests if request.verdict not in ("right", *allowed)]
        counts = collections.Counter(request.verdict for request in bad)
        return f"{dict(counts)} of {len(self.requests)}, first {bad[0]}" if bad else ""

    def metadata(self) -> list[Any]:
        """X-Rasterd-Meta, from a sample of the replies."""
        return [json.loads(request.meta) for request in self.requests if request.meta]


class Traffic:
    """Load that runs during a `with` block. `options` are those of `rasterd-load --help`."""

    def __init__(
        self, server: Server, exchanges: Sequence[Exchange], tls: bool = False, **options: float
    ) -> None:
        self._folder = tempfile.TemporaryDirectory()
        self._file_count = 0
        script = self._store("".join(map(self._script_line, exchanges)).encode())
        flags = [f"--{name}={value}" for name, value in options.items()]
        flags += [f"--unix={server}" if isinstance(server, Path) else f"--port={server}"]
        self._command = [str(GENERATOR), *flags, *(["--tls"] if tls else []), script]

    def _store(self, content: bytes) -> str:
        self._file_count += 1
        path = Path(self._folder.name, str(self._file_count))
        path.write_bytes(content)
        return str(path)

    def _script_line(self, exchange: Exchange) -> str:
        request = self._store(exchange.message())
        match = "equals" if exchange.whole else "contains"
        expected = "\t".join(map(self._store, exchange.expected))
        return f"{exchange.weight}\t{request}\t{exchange.status}\t{match}\t{expected}\n"

    def __enter__(self) -> Self:
        self._process = subprocess.Popen(self._command, stdout=subprocess.PIPE, text=True)
        return self

    def __exit__(self, *_: object) -> None:
        with self._folder, self._process:
            self._process.kill()

    def stop(self) -> Outcome:
        """Starts no more requests, and waits for those in flight."""
        self._process.terminate()
        return self.wait()

    def wait(self) -> Outcome:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        report, _ = self._process.communicate()
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        if self._process.returncode != 0:
            raise subprocess.CalledProcessError(self._process.returncode, self._command)
        rows = (line.split("\t") for line in report.split("\n")[:-1])
        requests = [
            Request(float(r[0]), float(r[1]), int(r[2]), int(r[3]), r[4], r[5]) for r in rows
        ]
        return Outcome(sorted(requests), sum(after[:2]) - sum(before[:2]))


def send(
    server: Server, exchanges: Sequence[Exchange], tls: bool = False, **options: float
) -> Outcome:
    with Traffic(server, exchanges, tls, **options) as traffic:
        return traffic.wait()
