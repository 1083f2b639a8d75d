"""Times every cell beside its fastest peer and on both devices, to find the slow corners."""

import math
import re
import statistics
import time
from dataclasses import dataclass, field

from bench import report
from bench.rig import Rig, Transport
from bench.survey_cells import CELLS
from bench.survey_sides import DaemonSide, Load, PeerSide, agreement_db, fastest_peer

# The spans of a first measurement, as shares of --seconds. A later one is LONGER times that.
SPANS = {Load.ONE: 1 / 64, Load.MANY: 1 / 16}
LONGER = 4
LEAST_TURNS, MOST_TURNS = 2, 6
# A first measurement leaves doubt unless it clears its limit by this factor.
MARGIN = 1.25


@dataclass(frozen=True)
class Comparison:
    """One side's rate over another's. "other" is the device that auto did not pick."""

    title: str
    load: Load
    side: str
    against: str
    limit: float


AGAINST_PEER = [Comparison(f"Against the peer, {x.value}", x, "auto", "peer", 1) for x in Load]
AGAINST_OTHER = [
    Comparison(f"device=auto's share of the better device, {x.value}", x, "auto", "other", 0.9)
    for x in Load
]
ON_CPU = Comparison("With device=cpu against the peer, many clients", Load.MANY, "cpu", "peer", 1)
COMPARISONS = [*reversed(AGAINST_PEER), *reversed(AGAINST_OTHER), ON_CPU]


@dataclass
class Result:
    name: str
    peer: PeerSide
    auto: DaemonSide
    other: DaemonSide | None = None
    db: float = math.nan
    rates: dict[tuple[str, Load], float] = field(default_factory=dict)
    measured_again: set[tuple[str, Load]] = field(default_factory=set)

    def measure(self, rig: Rig, side: str, load: Load, length: float = 1) -> float:
        runner: PeerSide | DaemonSide = getattr(self, side)
        return runner.rate(rig, load, length * SPANS[load] * rig.options.seconds)

    def keys(self, comparison: Comparison) -> list[tuple[str, Load]]:
        """Of the two rates that it compares."""
        cpu = "auto" if self.auto.device == "cpu" else "other"
        sides = [cpu if comparison.side == "cpu" else comparison.side, comparison.against]
        return [(side, comparison.load) for side in sides]

    def ratio(self, comparison: Comparison) -> float:
        """NaN, which is under no limit, where the cell lacks a side."""
        ours, theirs = (self.rates.get(key, math.nan) for key in self.keys(comparison))
        return float(ours / theirs)

    def figure(self, comparison: Comparison) -> float:
        """As it is reported: auto's share of the better device is at most 1."""
        ratio = self.ratio(comparison)
        return 1.0 if comparison in AGAINST_OTHER and ratio > 1 else ratio

    def in_doubt(self, comparison: Comparison) -> bool:
        near = self.ratio(comparison) < MARGIN * comparison.limit
        return near and not self.measured_again.issuperset(self.keys(comparison))


def start_table(title: str) -> None:
    report.table(
        title,
        *("Cell", "Device", "rasterd", "Other device", "Peer", "Its rate", "Multiple"),
        *("Auto's share", "device=cpu, multiple", "One client, ms", "Other device, ms"),
        *("Peer, ms", "One client, multiple", "One client, auto's share"),
        *("CPU ms", "Peer's CPU ms", "dB from peer", "Size"),
    )


def print_row(result: Result, label: str) -> None:
    sides = ["auto", "other", "peer"]
    many = [result.rates.get((side, Load.MANY), math.nan) for side in sides]
    alone_ms = [1e3 / result.rates.get((side, Load.ONE), math.nan) for side in sides]
    multiple_alone, multiple = (f"**{report.figure(result.figure(c))}x**" for c in AGAINST_PEER)
    share_alone, share = map(result.figure, AGAINST_OTHER)
    report.row(
        *(label, result.auto.device, many[0], many[1], result.peer.name, many[2], multiple),
        *(share, result.figure(ON_CPU), *alone_ms, multiple_alone, share_alone),
        *(result.auto.cpu_ms, result.peer.cpu_ms, f"{min(result.db, 99):.0f}"),
        f"{len(result.auto.output) / len(result.peer.output) - 1:+.0%}",
    )


def prepare(rig: Rig, names: list[str]) -> list[PeerSide]:
    """Makes the inputs and picks the peers, on all cores, before anything is timed."""
    kinds = {kind for name in names for kind in CELLS[name].kinds}
    making = {kind: rig.start_making_one(kind) for kind in kinds}
    picking, picked = {}, []
    for name in names:
        with rig.attempt(name, 120):
            case = tuple(making[kind].get() for kind in CELLS[name].kinds)
            picking[name] = rig.pool.apply_async(fastest_peer, (name, case))
    for name, pick in picking.items():
        with rig.attempt(name, 120):
            picked.append(pick.get())
    return picked


def measure_briefly(rig: Rig, peer: PeerSide) -> Result:
    name, cell = peer.cell, CELLS[peer.cell]
    rig.use(cell.transport)
    result = Result(name, peer, DaemonSide(rig, name, peer.case))
    result.db = agreement_db(result.auto.output, peer.output)
    if result.db < cell.least_db:
        rig.fail(name, f"the result is unlike {peer.name}'s")

    for load in Load:
        result.rates["auto", load] = result.measure(rig, "auto", load)
    for load in reversed(Load):
        result.rates["peer", load] = result.measure(rig, "peer", load)
    if cell.takes_device and rig.has_gpu:
        device = "cpu" if result.auto.device == "gpu" else "gpu"
        result.other = DaemonSide(rig, name, peer.case, device)
        for load in Load:
            result.rates["other", load] = result.measure(rig, "other", load)
    return result


def measure_again(rig: Rig, result: Result, load: Load, until: float) -> None:
    """The sides take turns, and the means replace the first measurements, better or worse."""
    rig.use(CELLS[result.name].transport)
    doubts = [c for c in COMPARISONS if c.load is load and result.in_doubt(c)]
    keys = sorted({key for c in doubts for key in result.keys(c)}, key=lambda key: key[0])
    rates: dict[tuple[str, Load], list[float]] = {key: [] for key in keys}
    for turn in range(1, MOST_TURNS + 1):
        started = time.monotonic()
        for key in keys if turn % 2 else reversed(keys):
            rates[key].append(result.measure(rig, *key, LONGER))
        if turn >= LEAST_TURNS and 2 * time.monotonic() - started > until:
            break
    result.rates |= {key: statistics.fmean(rates[key]) for key in keys}
    result.measured_again.update(keys)
    print_row(result, f"{result.name}, {load.value}")


def settle_doubts(rig: Rig, results: list[Result], comparisons: list[Comparison]) -> None:
    """Shares the time that is left among the doubts, and starts with the gravest."""
    deadline = rig.started_at + rig.options.survey_seconds
    doubts = [(result, c) for result in results for c in comparisons if result.in_doubt(c)]
    doubts.sort(key=lambda doubt: doubt[0].ratio(doubt[1]) / doubt[1].limit)
    for i, (result, comparison) in enumerate(doubts):
        now = time.monotonic()
        if now < deadline and result.in_doubt(comparison):
            left = sum(SPANS[c.load] for later, c in doubts[i:] if later.in_doubt(c))
            until = now + (deadline - now) * SPANS[comparison.load] / left
            with rig.attempt(result.name, 120 + 20 * rig.options.seconds):
                measure_again(rig, result, comparison.load, until)


def summarize(results: list[Result], comparison: Comparison) -> None:
    known = [result for result in results if not math.isnan(result.ratio(comparison))]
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


def run(rig: Rig) -> None:
    names = [name for name in CELLS if re.search(rig.options.cells, name)]
    if not names:
        rig.fail("survey", f"--cells picks none of {', '.join(CELLS)}")
        return
    rivals, results = prepare(rig, names), []
    prepared_at = time.monotonic()

    start_table("Survey: requests per second with many clients, and milliseconds with one")
    for peer in rivals:
        with rig.attempt(peer.cell, 120 + rig.options.seconds):
            results.append(measure_briefly(rig, peer))
            print_row(results[-1], peer.cell)
    surveyed_at = time.monotonic()

    start_table("The cells near or under a limit, measured again for longer")
    settle_doubts(rig, results, AGAINST_PEER + AGAINST_OTHER)
    settle_doubts(rig, results, [ON_CPU])
    rig.use(Transport.TCP)

    columns = ["Cells", "Geometric mean", "Misses", "In doubt (?)", "The worst"]
    report.table("Summary of the survey", "Comparison", *columns)
    for comparison in COMPARISONS:
        summarize(results, comparison)
    report.paragraph(
        f"Measured {len(results)} of {len(names)} cells: {prepared_at - rig.started_at:.0f} s"
        f" before the first, {surveyed_at - prepared_at:.0f} s for all once,"
        f" and {time.monotonic() - surveyed_at:.0f} s for the doubts."
    )
