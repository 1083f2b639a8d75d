"""Times every cell beside its fastest peer, to find the slow corners."""

import contextlib
import io
import re
import statistics
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pyvips
from PIL import Image

from bench import machine, peers, report, traffic
from bench.rig import Rig
from bench.survey_cells import CELLS
from tests.harness import psnr


def run_peer(cell: str, peer: str, files: Sequence[bytes]) -> list[bytes]:
    return CELLS[cell].peers[peer](files)


@dataclass
class Rival:
    name: str
    ms: float
    output: bytes


def find_rival(cell: str, path: Path) -> Rival:
    """The peer that needs the least CPU time, of those that know the formats."""
    files, rivals = [path.read_bytes()], []
    for name in CELLS[cell].peers:
        with contextlib.suppress(pyvips.Error, OSError):
            output = run_peer(cell, name, files)[0]
            started = time.process_time()
            run_peer(cell, name, files)
            rivals.append(Rival(name, 1e3 * (time.process_time() - started), output))
    return min(rivals, key=lambda rival: rival.ms)


def agreement_db(ours: bytes, theirs: bytes) -> float:
    our_image, their_image = (Image.open(io.BytesIO(f)).convert("RGB") for f in (ours, theirs))
    return float(psnr(our_image, their_image.resize(our_image.size)))


def under_load(rig: Rig, name: str, exchange: traffic.Exchange) -> peers.Timing:
    """From the first request to the last reply, since one may outlast the whole span."""
    connections, seconds = 2 * machine.CORES, rig.options.seconds / 4
    with rig.watch() as watch:
        outcome = rig.send([exchange], connections=connections, seconds=seconds, patience=30)
    rig.check(name, outcome)
    count = outcome.verdicts()["right"]
    return peers.Timing(
        count / outcome.seconds, outcome.latencies_ms(), 1e3 * watch.cpu_seconds / count
    )


def measure(rig: Rig, name: str, path: Path, rival: Rival) -> float:
    """Prints the cell's row, and returns rasterd's multiple of the peer."""
    cell = CELLS[name]
    plain = rig.record(cell.route, [path.read_bytes()])
    exchange = cell.rephrase(plain)
    alone = rig.send([exchange], connections=1, requests=5, seconds=0.1, patience=30)
    device = alone.metadata()[0]["device"]
    ours = under_load(rig, name, exchange)

    on_cpu: object = ""
    if device != "cpu" and exchange is plain:
        on_cpu = under_load(rig, name, rig.record(f"{cell.route}&device=cpu", [plain.body])).rate
    peer = partial(run_peer, name, rival.name)
    theirs = peers.measure(peer, [(path,)], rig.pool, rig.options.seconds / 6)

    db = agreement_db(plain.expected[0], rival.output)
    if db < cell.least_db:
        rig.fail(name, f"the result is unlike {rival.name}'s")
    multiple = ours.rate / theirs.rate
    report.row(
        *(name, device, ours.rate, on_cpu, rival.name, theirs.rate),
        f"**{report.figure(multiple)}x**",
        *(ours.cpu_ms, theirs.cpu_ms, min(alone.latencies_ms())),
        *(f"{min(db, 99):.0f}", f"{len(plain.expected[0]) / len(rival.output) - 1:+.0%}"),
    )
    return multiple


def run(rig: Rig) -> None:
    names = [name for name in CELLS if re.search(rig.options.cells, name)]
    prepared = []
    with rig.attempt("survey", 60 + 3 * len(names)):
        paths = rig.first_inputs([CELLS[name].input for name in names])
        rivals = rig.pool.starmap(find_rival, zip(names, paths, strict=True), chunksize=1)
        prepared = list(zip(names, paths, rivals, strict=True))
    report.table(
        "Survey: requests per second",
        *("Cell", "Device", "rasterd", "With device=cpu", "Peer", "Its rate", "Multiple"),
        *("CPU ms", "Peer's CPU ms", "One client, ms", "dB from peer", "Size"),
    )
    multiples = {}
    for name, path, rival in prepared:
        with rig.attempt(name, 60):
            multiples[name] = measure(rig, name, path, rival)
    if not multiples:
        rig.fail("survey", f"no cell was measured; they are {', '.join(CELLS)}")
        return

    mean = statistics.geometric_mean(multiples.values())
    slowest = sorted(multiples, key=lambda name: multiples[name])[:5]
    worst = ", ".join(f"{name} ({multiples[name]:.2f}x)" for name in slowest)
    report.paragraph(f"Geometric mean of {len(multiples)} cells: {mean:.2f}x. Worst: {worst}.")
