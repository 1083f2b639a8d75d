"""What every measurement needs: the inputs, a daemon, the peers' processes, and time limits."""

import argparse
import contextlib
import enum
import functools
import multiprocessing
import secrets
import signal
import socket
import subprocess
import sys
import tempfile
import time
import traceback
from collections.abc import Iterator
from multiprocessing.pool import AsyncResult
from pathlib import Path
from typing import Any

from bench import inputs, machine, peers, traffic
from bench.inputs import Case
from bench.workloads import PROGRESSIVE, WORKLOADS, Workload
from tests.harness import BUILD, Daemon, free_port, make_certificate


@contextlib.contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    def on_alarm(*_: object) -> None:
        raise TimeoutError(f"not done after {seconds:g} s")

    signal.signal(signal.SIGALRM, on_alarm)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


class Transport(enum.Enum):
    TCP = enum.auto()
    UNIX = enum.auto()
    TLS = enum.auto()
    URL = enum.auto()  # Signed URLs of the inputs.


class Rig(contextlib.ExitStack):
    def __init__(self, options: argparse.Namespace) -> None:
        super().__init__()
        self.options = options
        self.started_at = time.monotonic()
        self.failures: list[str] = []
        self.photos = inputs.find_photos(options.photos)
        if not self.photos:
            sys.exit(f"{options.photos} holds no JPEG files")
        if not traffic.GENERATOR.exists():
            sys.exit(f"{traffic.GENERATOR} is missing: scripts/bench builds it")
        self.workloads = [WORKLOADS[name] for name in options.workloads]
        self.cards = machine.Cards()
        self._inputs: dict[str, AsyncResult[list[Path]]] = {}
        self._daemon: Daemon | None = None
        self._transport = Transport.TCP
        self._settings: tuple[str, ...] = ()

    def prepare(self) -> None:
        """Starts the peers' processes, which make the inputs while the daemon starts."""
        self._folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        (self._folder / "keys").write_text(f"{secrets.token_hex()} {secrets.token_hex()}\n")
        self._key_option = f"--url-key-file={self._folder / 'keys'}"
        self.callback(self.stop_daemon)
        spawn = multiprocessing.get_context("spawn")
        self.pool = self.enter_context(spawn.Pool(machine.CORES, peers.prepare_process))
        for workload in self.workloads if self.options.parts != ["survey"] else []:
            self._start_making(workload.input)
        with time_limit(60 + 10 * len(self.photos)):
            self.start_daemon()
            for making in self._inputs.values():
                making.get()

    def _start_making(self, kind: str) -> AsyncResult[list[Path]]:
        if kind not in self._inputs:
            make = functools.partial(inputs.make, kind, self._folder)
            self._inputs[kind] = self.pool.map_async(make, self.photos, chunksize=1)
        return self._inputs[kind]

    def inputs(self, kind: str) -> list[Path]:
        """A file of this kind for each photo."""
        return self._start_making(kind).get()

    def start_making_one(self, kind: str) -> AsyncResult[Path]:
        """A file of this kind from the first photo."""
        return self.pool.apply_async(inputs.make, (kind, self._folder, self.photos[0]))

    def cases(self, workload: Workload) -> list[Case]:
        images = self.inputs(workload.input)
        if workload.needs_overlay:
            return list(zip(images, images[1:] + images[:1], strict=True))
        return [(image,) for image in images]

    @property
    def daemon(self) -> Daemon:
        """After a failure, this is a new one."""
        return self._daemon or self.start_daemon()

    def stats(self) -> Any:
        return self.daemon.request("GET", "/v1/stats").json

    def peak_charged_mib(self) -> float:
        return int(self.stats()["memory"]["host"]["peak"]) / machine.MIB

    @property
    def has_gpu(self) -> bool:
        return bool(self.stats()["device"] == "gpu")

    def start_daemon(
        self, *settings: str, open_files: int | None = None, cores: int | None = None
    ) -> Daemon:
        self.stop_daemon()
        self._settings = settings
        if self._transport is Transport.URL:
            settings += (self._key_option, f"--source-root={self._folder}")
        port, tls = free_port(), self._transport is Transport.TLS
        with machine.children_held_to(cores or self.options.cores):
            self._daemon = Daemon(
                "auto",
                *("--listen", f"127.0.0.1:{port},unix:{self._folder / 'socket'}"),
                *settings,
                *self.options.rasterd,
                port=port,
                tls=make_certificate(self._folder) if tls else None,
                open_files=open_files,
            )
        self._daemon.__enter__()
        return self._daemon

    def hold_daemon_to(self, cores: int) -> None:
        """Starts it again, as it sizes its pools by the cores that it finds."""
        self.start_daemon(*self._settings, cores=cores)

    def use(self, transport: Transport) -> None:
        """For the load from now on. TLS and URLs each take a daemon with settings of its own."""
        change = {transport, self._transport}
        if len(change) > 1 and change & {Transport.TLS, Transport.URL}:
            self.stop_daemon()
        self._transport = transport

    def signed(self, path: str) -> str:
        command = [str(BUILD / "rasterd"), self._key_option, "--sign", path]
        return subprocess.check_output(command, text=True).strip()

    def stop_daemon(self) -> None:
        if self._daemon:
            self._daemon.process.kill()
            self._daemon.process.wait()
            self._daemon = None

    def watch(self) -> machine.Watch:
        return machine.Watch(self.daemon.process.pid, self.cards)

    def limit(self, spans: float) -> float:
        """The seconds to allow a step that takes so many times --seconds in each run."""
        return float(60 + 2 * spans * self.options.runs * (1 + self.options.seconds))

    def fail(self, name: str, reason: str) -> None:
        self.failures.append(name)
        print(f"FAILED {name}: {reason}", file=sys.stderr, flush=True)

    @contextlib.contextmanager
    def attempt(self, name: str, seconds: float) -> Iterator[None]:
        """Bounds a step's time, and keeps its failure from the steps that follow."""
        try:
            with time_limit(seconds):
                yield
        except Exception:
            self.abandon_daemon(name, traceback.format_exc(limit=-1))

    def abandon_daemon(self, name: str, reason: str) -> None:
        log = self._daemon.log[-800:] if self._daemon else ""
        self.fail(name, f"{reason}\nThe daemon's log ends with:\n{log}")
        self.stop_daemon()

    def check(self, name: str, outcome: traffic.Outcome, *allowed: str) -> None:
        """Every request must have had its right reply, or one of the `allowed` verdicts."""
        if faults := outcome.faults(*allowed):
            self.abandon_daemon(name, faults)

    def record(self, route: str, files: list[bytes]) -> traffic.Exchange:
        """A request that must succeed, with the reply that an idle daemon gives."""
        exchange = traffic.record(self.daemon, route, files)
        if exchange.status != 200:
            raise RuntimeError(f"{route} gets {exchange.status} {exchange.expected}")
        return exchange

    def exchanges(self, workload: Workload) -> list[traffic.Exchange]:
        cases = self.cases(workload)
        return [self.record(workload.route, [path.read_bytes() for path in case]) for case in cases]

    def mixture(self) -> list[traffic.Exchange]:
        """The workloads in equal shares, with one request in ten a progressive JPEG."""
        others = [workload for workload in self.workloads if workload is not PROGRESSIVE]
        shares = [(workload, 9) for workload in others] + [(PROGRESSIVE, len(others) or 1)]
        return [
            exchange.weighted(weight)
            for workload, weight in shares
            for exchange in self.exchanges(workload)
        ]

    def send(self, exchanges: list[traffic.Exchange], **options: float) -> traffic.Outcome:
        port, tls = self.daemon.port, self._transport is Transport.TLS
        server = self._folder / "socket" if self._transport is Transport.UNIX else port
        return traffic.send(server, exchanges, tls, threads=self.options.threads, **options)

    def one_clients_ms(
        self, name: str, exchanges: list[traffic.Exchange], seconds: float
    ) -> list[float]:
        """The time of each request, when they are sent one after another."""
        outcome = self.send(exchanges, connections=1, seconds=seconds)
        self.check(name, outcome)
        return outcome.latencies_ms()

    def connect(self, data: bytes = b"") -> socket.socket:
        """A client that has sent `data`, and then does nothing until it is closed."""
        client = socket.create_connection(("127.0.0.1", self.daemon.port))
        client.sendall(data)
        return client

    def finish(self) -> int:
        """The exit status."""
        if self.failures:
            print(f"\nFailed: {', '.join(self.failures)}")
        return bool(self.failures)
