"""The sides that the survey compares in a cell, and one measurement of each."""

import contextlib
import enum
import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np
import pyvips

from bench import fairness, machine, peers, quality, traffic
from bench.inputs import Case
from bench.rig import Rig, Transport
from bench.survey_cells import CELLS

CONNECTIONS = 2 * machine.CORES


class Load(enum.Enum):
    ONE = "one client"
    MANY = "many clients"


class Speed(NamedTuple):
    rate: float
    cpu_ms: float  # For each request.


def run_peer(cell: str, peer: str, files: Sequence[bytes], **options: int) -> list[bytes]:
    """By name, since a closure cannot be sent to another process."""
    return CELLS[cell].peers[peer](files, **options)


def deserves_warm_up(round_seconds: float, seconds: float) -> bool:
    """Both sides have one round untimed, unless that would take far longer than the timing."""
    return round_seconds < 2 * seconds


@dataclass
class PeerSide:
    cell: str
    name: str
    peer: peers.Peer
    case: Case
    call_seconds: float

    def time_once(self, rig: Rig, load: Load, seconds: float) -> Speed:
        if load is Load.ONE:
            timing = peers.measure(self.peer, [self.case], rig.pool, seconds, 1, warm_up=False)
            return Speed(1e3 / statistics.median(timing.latencies_ms), timing.cpu_ms)
        warm_up = deserves_warm_up(self.call_seconds, seconds)
        timing = peers.measure(self.peer, [self.case], rig.pool, seconds, warm_up=warm_up)
        return Speed(timing.rate, timing.cpu_ms)


@dataclass
class Verdict:
    """How rasterd's result compares with the peer's. NaN stands for what cannot be compared."""

    db_gained: float = math.nan
    size_gained: float = math.nan
    unlike: bool = False

    def faults(self) -> str:
        found = {
            "another picture": self.unlike,
            f"{self.db_gained:+.2f} dB": self.db_gained < -quality.MOST_DB_LOST,
            f"{self.size_gained:+.1%} in size": self.size_gained > quality.MOST_SIZE_GAINED,
        }
        return ", ".join(fault for fault, is_found in found.items() if is_found)


def agreement_db(ours: bytes, theirs: bytes) -> float:
    """A huge JPEG is compared at a reduced size."""
    our_image, their_image = map(quality.open_output, (ours, theirs))
    for image in (our_image, their_image):
        image.draft(None, (2048, 256))
    resized = their_image.convert("RGB").resize(our_image.size)
    return cv2.PSNR(np.asarray(our_image.convert("RGB")), np.asarray(resized))


def judge(name: str, case: Case, ours: list[bytes], theirs: list[bytes]) -> Verdict:
    cell = CELLS[name]
    if cell.least_db is None:
        return Verdict()
    pairs = list(zip(ours, theirs, strict=True))
    verdict = Verdict(
        size_gained=max(len(our) / len(their) - 1 for our, their in pairs),
        unlike=any(agreement_db(*pair) < cell.least_db for pair in pairs),
    )
    if cell.reference:
        scores = quality.score_case(cell.reference, case, ours, {"peer": lambda _: theirs})
        verdict.db_gained = min(quality.compare([scores], "peer").db_gained)
    return verdict


def pick_peer(cell: str, case: Case, ours: list[bytes]) -> tuple[PeerSide, Verdict]:
    """The contender that needs the least CPU time, and the verdict on `ours` beside it."""
    rivals = {name: partial(run_peer, cell, name) for name in CELLS[cell].peers}
    if CELLS[cell].matches_quality:
        for name, peer in rivals.items():
            with contextlib.suppress(pyvips.Error):
                rivals[name] = partial(peer, quality=fairness.matching_quality(peer, case, ours))
    files = [path.read_bytes() for path in case]
    cpu_ms = {
        name: peers.repeat(partial(rivals[name], files), 0.05, 0).cpu_ms
        for name in fairness.contenders(rivals, [case], ours)
    }
    name = min(cpu_ms, key=lambda name: cpu_ms[name])
    label = "".join([name, *(f", {key}={value}" for key, value in rivals[name].keywords.items())])
    side = PeerSide(cell, label, rivals[name], case, cpu_ms[name] / 1e3)
    return side, judge(cell, case, ours, rivals[name](files))


def on_device(route: str, device: str) -> str:
    return f"{route}{'&' if '?' in route else '?'}device={device}" if device else route


class DaemonSide:
    """rasterd on the device that is asked for, or else on the one that it picks."""

    def __init__(self, rig: Rig, cell: str, case: Case, device: str = "") -> None:
        route = CELLS[cell].route
        plain = rig.record(on_device(route, device), [path.read_bytes() for path in case])
        exchange = CELLS[cell].rephrase(replace(plain, route=route))
        self.exchange = replace(exchange, route=on_device(exchange.route, device))
        if CELLS[cell].transport is Transport.URL:
            url = rig.signed(exchange.route.format(case[0].name))
            self.exchange = replace(exchange, route=url)
        first = rig.send([plain], connections=1, requests=1, seconds=30)
        self.device = first.metadata()[0]["device"]
        self.alone_seconds = first.seconds

    def _send(self, rig: Rig, **options: float) -> traffic.Outcome:
        outcome = rig.send([self.exchange], patience=30, **options)
        if faults := outcome.faults():
            raise RuntimeError(f"{self.exchange.route}: {faults}")
        return outcome

    def time_once(self, rig: Rig, load: Load, seconds: float) -> Speed:
        connections = 1 if load is Load.ONE else CONNECTIONS
        length = {"seconds": seconds} if load is Load.ONE else self._prepare_crowd(rig, seconds)
        with rig.watch() as watch:
            outcome = self._send(rig, connections=connections, **length)
        cpu_ms = 1e3 * watch.cpu_seconds / len(outcome.requests)
        if load is Load.MANY:
            return Speed(outcome.steady_rate(connections), cpu_ms)
        self.alone_seconds = statistics.median(outcome.latencies_ms()) / 1e3
        return Speed(1 / self.alone_seconds, cpu_ms)

    def _prepare_crowd(self, rig: Rig, seconds: float) -> dict[str, float]:
        """Slow requests go in whole rounds, so that no core idles through a last, partial one."""
        round_seconds = self.alone_seconds * CONNECTIONS / machine.CORES
        rounds = math.ceil(seconds / round_seconds)
        if rounds >= 8:
            return {"seconds": seconds}
        if deserves_warm_up(round_seconds, seconds):
            self._send(rig, connections=CONNECTIONS, seconds=30, requests=CONNECTIONS)
        return {"seconds": 30, "requests": rounds * CONNECTIONS}
