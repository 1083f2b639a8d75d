"""Times every cell beside its fastest peer and on both devices, to find the slow corners."""

import math
import re
import statistics
import time
from dataclasses import dataclass, field
from functools import partial

from bench import report, turns
from bench.rig import Rig, Transport
from bench.survey_cells import CELLS
from bench.survey_sides import DaemonSide, Load, PeerSide, Speed, Verdict, pick_peer

# The spans of a first measurement's runs, as shares of --seconds. A later one is LONGER times that.
SPANS = {Load.ONE: 1 / 64, Load.MANY: 1 / 16}
LONGER = 4
# A first measurement leaves doubt unless it clears its limit by this factor.
MARGIN = 1.25


@dataclass(frozen=True)
class Comparison:
    """One side's speed over another's. "other" is the device that auto did not pick."""

    title: str
    load: Load
    side: str
    against: str
    limit: float
    by_cpu_time: bool = False


AGAINST_PEER = [Comparison(f"Against the peer, {x.value}", x, "auto", "peer", 1) for x in Load]
AGAINST_OTHER = [
    Comparison(f"device=auto's share of the better device, {x.value}", x, "auto", "other", 0.9)
    for x in Load
]
ON_CPU = Comparison("With device=cpu against the peer, many clients", Load.MANY, "cpu", "peer", 1)
CPU_TIME = Comparison("The peer's CPU time over rasterd's", Load.MANY, "auto", "peer", 1, True)
COMPARISONS = [*reversed(AGAINST_PEER), CPU_TIME, *reversed(AGAINST_OTHER), ON_CPU]


@dataclass
class Result:
    name: str
    peer: str
    verdict: Verdict
    device: str  # The one that auto picked.
    sides: dict[str, PeerSide | DaemonSide]
    speeds: dict[Load, dict[str, list[Speed]]] = field(default_factory=dict)
    measured_again: set[Load] = field(default_factory=set)

    def measure(self, rig: Rig, load: Load, length: float = 1) -> None:
        rig.use(CELLS[self.name].transport)
        seconds = length * SPANS[load] * rig.options.seconds
        timers = {name: partial(x.time_once, rig, load, seconds) for name, x in self.sides.items()}
        self.speeds[load] = turns.take_turns(timers, rig.options.runs)

    def median(self, side: str, load: Load) -> Speed:
        runs = self.speeds[load].get(side, [Speed(math.nan, math.nan)])
        return Speed(*map(statistics.median, zip(*runs, strict=True)))

    def multiples(self, comparison: Comparison) -> list[float]:
        """One for each turn, or none where the cell lacks a side."""
        speeds = self.speeds[comparison.load]
        cpu = "auto" if self.device == "cpu" else "other"
        ours, theirs = (
            [1 / run.cpu_ms if comparison.by_cpu_time else run.rate for run in speeds.get(side, [])]
            for side in (cpu if comparison.side == "cpu" else comparison.side, comparison.against)
        )
        return turns.multiples(ours, theirs) if ours and theirs else []

    def ratio(self, comparison: Comparison) -> float:
        """NaN, which is under no limit, where the cell lacks a side."""
        return float(statistics.median(self.multiples(comparison) or [math.nan]))

    def figure(self, comparison: Comparison) -> float:
        """As it is reported: auto's share of the better device is at most 1."""
        ratio = self.ratio(comparison)
        return 1.0 if comparison in AGAINST_OTHER and ratio > 1 else ratio

    def in_doubt(self, comparison: Comparison) -> bool:
        near = self.ratio(comparison) < MARGIN * comparison.limit
        return near and comparison.load not in self.measured_again


def start_table(title: str) -> None:
    report.table(
        title,
        *("Cell", "Device", "rasterd", "Other device", "Peer", "Its rate", "Multiple"),
        *("Auto's share", "device=cpu, multiple", "One client, ms", "Other device, ms"),
        *("Peer, ms", "One client, multiple", "One client, auto's share"),
        *("CPU ms", "Peer's CPU ms", "dB", "Size", "Fair"),
    )


def print_row(result: Result, label: str) -> None:
    sides, verdict = ["auto", "other", "peer"], result.verdict
    auto, other, peer = (result.median(side, Load.MANY) for side in sides)
    alone_ms = [1e3 / result.median(side, Load.ONE).rate for side in sides]
    multiple_alone, multiple = (report.spread(result.multiples(c), "x") for c in AGAINST_PEER)
    share_alone, share = map(result.figure, AGAINST_OTHER)
    report.row(
        *(label, result.device, auto.rate, other.rate, result.peer, peer.rate, multiple),
        *(share, result.figure(ON_CPU), *alone_ms, multiple_alone, share_alone),
        *(auto.cpu_ms, peer.cpu_ms),
        "" if math.isnan(verdict.db_gained) else f"{verdict.db_gained:+.2f}",
        "" if math.isnan(verdict.size_gained) else f"{verdict.size_gained:+.1%}",
        f"**NO**: {verdict.faults()}" if verdict.faults() else "yes",
    )


def prepare(rig: Rig, names: list[str]) -> list[tuple[PeerSide, Verdict]]:
    """Makes the inputs, picks the peers and judges the results, before anything is timed."""
    kinds = {kind for name in names for kind in CELLS[name].kinds}
    making = {kind: rig.start_making_one(kind) for kind in kinds}
    picking, picked = {}, []
    for name in names:
        with rig.attempt(name, 120):
            case = tuple(making[kind].get() for kind in CELLS[name].kinds)
            ours = rig.record(CELLS[name].route, [path.read_bytes() for path in case]).expected
            picking[name] = rig.pool.apply_async(pick_peer, (name, case, ours))
    for name, pick in picking.items():
        with rig.attempt(name, 120):
            picked.append(pick.get())
    return picked


def measure_briefly(rig: Rig, peer: PeerSide, verdict: Verdict) -> Result:
    name, cell = peer.cell, CELLS[peer.cell]
    if faults := verdict.faults():
        rig.fail(name, f"unfair beside {peer.name}: {faults}")
    rig.use(cell.transport)
    auto = DaemonSide(rig, name, peer.case)
    result = Result(name, peer.name, verdict, auto.device, {"auto": auto, "peer": peer})
    if cell.takes_device and rig.has_gpu:
        device = "cpu" if auto.device == "gpu" else "gpu"
        result.sides["other"] = DaemonSide(rig, name, peer.case, device)
    for load in Load:
        result.measure(rig, load)
    return result


def settle_doubts(rig: Rig, results: list[Result], comparisons: list[Comparison]) -> None:
    """Longer runs replace the first, better or worse. The gravest doubts come first."""
    doubts = [(result, c) for result in results for c in comparisons if result.in_doubt(c)]
    doubts.sort(key=lambda doubt: doubt[0].ratio(doubt[1]) / doubt[1].limit)
    for result, comparison in doubts:
        in_time = time.monotonic() < rig.started_at + rig.options.survey_seconds
        if in_time and result.in_doubt(comparison):
            with rig.attempt(result.name, 60 + rig.limit(3)):
                result.measure(rig, comparison.load, LONGER)
                result.measured_again.add(comparison.load)
                print_row(result, f"{result.name}, {comparison.load.value}")


def summarize(results: list[Result], comparison: Comparison) -> None:
    known = [result for result in results if result.multiples(comparison)]
    if not known:
        return
    known.sort(key=lambda result: result.ratio(comparison))
    under = sum(result.ratio(comparison) < comparison.limit for result in known)
    report.row(
        comparison.title,
        len(known),
        statistics.geometric_mean(result.figure(comparison) for result in known),
        f"{under} under {comparison.limit:g}",
        sum(result.in_doubt(comparison) for result in known),
        ", ".join(
            f"{result.name} ({result.figure(comparison):.2f}{'?' * result.in_doubt(comparison)})"
            for result in known[: max(5, under)]
        ),
    )


def report_summary(results: list[Result]) -> None:
    columns = ["Cells", "Geometric mean", "Misses", "In doubt (?)", "The worst"]
    report.table("Summary of the fair cells", "Comparison", *columns)
    for comparison in COMPARISONS:
        summarize([result for result in results if not result.verdict.faults()], comparison)
    unfair = [f"{each.name} ({each.verdict.faults()})" for each in results if each.verdict.faults()]
    report.paragraph(f"Cells that break the quality rule: {'; '.join(unfair) or 'none'}.")


def run(rig: Rig) -> None:
    names = [name for name in CELLS if re.search(rig.options.cells, name)]
    if not names:
        rig.fail("survey", f"--cells picks none of {', '.join(CELLS)}")
        return
    picked, results = prepare(rig, names), []
    prepared_at = time.monotonic()

    start_table("Survey: requests per second with many clients, and milliseconds with one")
    for peer, verdict in picked:
        with rig.attempt(peer.cell, 60 + rig.limit(3)):
            results.append(measure_briefly(rig, peer, verdict))
            print_row(results[-1], peer.cell)
    surveyed_at = time.monotonic()

    start_table("The cells near or under a limit, measured again for longer")
    settle_doubts(rig, results, AGAINST_PEER + AGAINST_OTHER)
    settle_doubts(rig, results, [ON_CPU, CPU_TIME])
    rig.use(Transport.TCP)

    report_summary(results)
    report.paragraph(
        f"Measured {len(results)} of {len(names)} cells: {prepared_at - rig.started_at:.0f} s"
        f" before the first, {surveyed_at - prepared_at:.0f} s for all once,"
        f" and {time.monotonic() - surveyed_at:.0f} s for the doubts."
    )
