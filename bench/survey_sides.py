"""The sides that the survey compares in a cell, and one measurement of each."""

import contextlib
import enum
import io
import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import cv2
import numpy as np
import pyvips
from PIL import Image

from bench import machine, peers, traffic
from bench.inputs import Case, let_pillow_know_jxl
from bench.rig import Rig
from bench.survey_cells import CELLS

CONNECTIONS = 2 * machine.CORES


class Load(enum.Enum):
    ONE = "one client"
    MANY = "many clients"


def run_peer(cell: str, peer: str, files: Sequence[bytes]) -> list[bytes]:
    return CELLS[cell].peers[peer](files)


def deserves_warm_up(round_seconds: float, seconds: float) -> bool:
    """Both sides have one round untimed, unless that would take far longer than the timing."""
    return round_seconds < 2 * seconds


@dataclass
class PeerSide:
    cell: str
    name: str
    case: Case
    output: bytes
    cpu_ms: float

    def rate(self, rig: Rig, load: Load, seconds: float) -> float:
        peer = partial(run_peer, self.cell, self.name)
        if load is Load.ONE:
            timing = peers.measure(peer, [self.case], rig.pool, seconds, 1, warm_up=False)
            return 1e3 / statistics.median(timing.latencies_ms)
        warm_up = deserves_warm_up(self.cpu_ms / 1e3, seconds)
        timing = peers.measure(peer, [self.case], rig.pool, seconds, warm_up=warm_up)
        self.cpu_ms = timing.cpu_ms
        return timing.rate


def fastest_peer(cell: str, case: Case) -> PeerSide:
    """The one that needs the least CPU time, of those that know the formats."""
    files, sides = [path.read_bytes() for path in case], []
    for name in CELLS[cell].peers:
        with contextlib.suppress(pyvips.Error, OSError):
            work = partial(run_peer, cell, name, files)
            output = work()[0]
            sides.append(PeerSide(cell, name, case, output, peers.repeat(work, 0.1, 0).cpu_ms))
    if not sides:
        raise RuntimeError("no peer here knows the formats")
    return min(sides, key=lambda side: side.cpu_ms)


def on_device(route: str, device: str) -> str:
    return f"{route}{'&' if '?' in route else '?'}device={device}" if device else route


class DaemonSide:
    """rasterd on the device that is asked for, or else on the one that it picks."""

    def __init__(self, rig: Rig, cell: str, case: Case, device: str = "") -> None:
        route = CELLS[cell].route
        plain = rig.record(on_device(route, device), [path.read_bytes() for path in case])
        exchange = CELLS[cell].rephrase(replace(plain, route=route))
        self.exchange = replace(exchange, route=on_device(exchange.route, device))
        self.output = plain.expected[0]
        self.device = device
        self.alone_seconds = self.cpu_ms = math.nan

    def _send(self, rig: Rig, **options: float) -> traffic.Outcome:
        outcome = rig.send([self.exchange], patience=30, **options)
        if faults := outcome.faults():
            raise RuntimeError(f"{self.exchange.route}: {faults}")
        return outcome

    def rate(self, rig: Rig, load: Load, seconds: float) -> float:
        """One client must be measured before many."""
        return self._alone(rig, seconds) if load is Load.ONE else self._crowded(rig, seconds)

    def _alone(self, rig: Rig, seconds: float) -> float:
        outcome = self._send(rig, connections=1, seconds=seconds)
        self.device = outcome.metadata()[0]["device"]
        self.alone_seconds = statistics.median(outcome.latencies_ms()) / 1e3
        return 1 / self.alone_seconds

    def _crowded(self, rig: Rig, seconds: float) -> float:
        """Slow requests go in whole rounds, so that no core idles through a last, partial one."""
        round_seconds = self.alone_seconds * CONNECTIONS / machine.CORES
        rounds = math.ceil(seconds / round_seconds)
        length = {"seconds": seconds}
        if rounds < 8:
            length = {"seconds": 30, "requests": rounds * CONNECTIONS}
            if deserves_warm_up(round_seconds, seconds):
                self._send(rig, connections=CONNECTIONS, seconds=30, requests=CONNECTIONS)
        with rig.watch() as watch:
            outcome = self._send(rig, connections=CONNECTIONS, **length)
        self.cpu_ms = 1e3 * watch.cpu_seconds / len(outcome.requests)
        return outcome.steady_rate(CONNECTIONS)


def agreement_db(ours: bytes, theirs: bytes) -> float:
    """A huge JPEG is compared at a reduced size."""
    Image.MAX_IMAGE_PIXELS = None
    if ours.startswith(b"\xff\x0a"):
        let_pillow_know_jxl()
    our_image, their_image = (Image.open(io.BytesIO(file)) for file in (ours, theirs))
    for image in (our_image, their_image):
        image.draft(None, (2048, 256))
    resized = their_image.convert("RGB").resize(our_image.size)
    return cv2.PSNR(np.asarray(our_image.convert("RGB")), np.asarray(resized))
