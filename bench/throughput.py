"""Requests per second on all cores: rasterd over HTTP, beside its CPU peers."""

import statistics
from collections.abc import Iterable
from dataclasses import dataclass

from bench import machine, peers, quality, report, traffic
from bench.rig import Rig
from bench.workloads import P3, P3_TARGET, PHONE, Workload

WARM_UP = 0.3  # Seconds of load before the timing starts.
STAGES = ["receive", "fetch", "queue", "upload", "decode", "kernel", "download", "encode", "total"]


@dataclass
class Prepared:
    workload: Workload
    exchanges: list[traffic.Exchange]
    scores: list[dict[str, list[quality.Score]]]


@dataclass
class Run:
    name: str
    rate: float
    outcome: traffic.Outcome
    watch: machine.Watch


def prepare(rig: Rig) -> list[Prepared]:
    """Gets and scores each reply. All are scored at once, before anything is timed."""
    pending = []
    for workload in rig.workloads:
        with rig.attempt(workload.name, 30):
            exchanges = rig.exchanges(workload)
            jobs = [
                (workload.reference, case, exchange.expected, workload.peers)
                for case, exchange in zip(rig.cases(workload), exchanges, strict=True)
            ]
            scoring = rig.pool.starmap_async(quality.score_case, jobs, chunksize=1)
            pending.append((workload, exchanges, scoring))
    prepared = []
    for workload, exchanges, scoring in pending:
        with rig.attempt(workload.name, 20 * len(exchanges)):
            prepared.append(Prepared(workload, exchanges, scoring.get()))
    return prepared


def fastest(timings: dict[str, peers.Timing]) -> str:
    return max(timings, key=lambda name: timings[name].rate)


def time_peers(rig: Rig, workload: Workload) -> dict[str, peers.Timing]:
    """The fastest runs again, for longer and pinned to cores, and keeps its better rate."""
    cases, seconds = rig.cases(workload), rig.options.seconds
    timings = {
        name: peers.measure(peer, cases, rig.pool, seconds / 4)
        for name, peer in workload.peers.items()
    }
    name = fastest(timings)
    again = peers.measure(workload.peers[name], cases, rig.pool, seconds, pinned=True)
    timings[name] = max(timings[name], again, key=lambda timing: timing.rate)
    return timings


def measure(
    rig: Rig, prepared: Prepared, connections: int, timings: dict[str, peers.Timing]
) -> Run:
    """Times rasterd, and prints its row."""
    workload, end = prepared.workload, WARM_UP + rig.options.seconds
    name = workload.name if len(rig.options.connections) == 1 else f"{workload.name}/{connections}"
    with rig.watch() as watch:
        outcome = rig.send(prepared.exchanges, connections=connections, seconds=end)
    rig.check(name, outcome)
    rate = outcome.rate(WARM_UP, end)

    peer = fastest(timings) if timings else next(iter(workload.peers))
    speed = ["", "", ""]
    if timings:
        multiple = rate / timings[peer].rate
        target = workload.target if rig.has_gpu else workload.cpu_target
        speed = [f"{timings[peer].rate:,.0f}", *report.against(multiple, target)]
    comparison = quality.compare(prepared.scores, peer)
    if not comparison.holds:
        rig.fail(name, "the quality rule does not hold")

    report.row(
        name,
        f"**{rate:,.0f}**",
        peer,
        *speed,
        *report.percentiles(outcome.latencies_ms(WARM_UP, end)),
        1e3 * watch.cpu_seconds / len(outcome.requests),
        f"{watch.peak_host_mib:,.0f}",
        f"{watch.peak_gpu_mib:,.0f}",
        *comparison.cells(),
        f"{outcome.verdicts()['right']:,} of {len(outcome.requests):,}",
    )
    return Run(name, rate, outcome, watch)


def distinct(values: Iterable[str]) -> str:
    return "+".join(sorted(set(values)))


def report_stages(runs: list[Run]) -> None:
    columns = ["Device, decoder, encoder", *STAGES, "Client CPU", "Cores busy", "GPU busy"]
    report.table("Where the time goes: mean milliseconds under that load", "Workload", *columns)
    for run in runs:
        metas = run.outcome.metadata()
        path = [
            distinct(meta["device"] for meta in metas),
            distinct(meta["input"]["decoder"] for meta in metas),
            distinct(output["encoder"] for meta in metas for output in meta["outputs"]),
        ]
        report.row(
            run.name,
            ", ".join(path),
            *(statistics.fmean(meta["timing_ms"][stage] for meta in metas) for stage in STAGES),
            1e3 * run.outcome.cpu_seconds / len(run.outcome.requests),
            f"{run.watch.cores_busy:.1f}",
            f"{statistics.median(sample.gpu_busy for sample in run.watch.samples):.0%}",
        )


def report_peers(timings: dict[str, dict[str, peers.Timing]]) -> None:
    report.table("The CPU peers", "Workload", "Peer", "Images/s", "p50 ms", "p99 ms", "CPU ms")
    for workload, by_peer in timings.items():
        for peer, timing in by_peer.items():
            latencies = report.percentiles(timing.latencies_ms)
            report.row(workload, peer, f"{timing.rate:,.0f}", *latencies, timing.cpu_ms)


def begin_table(rig: Rig) -> None:
    report.table(
        f"Requests per second, with {' or '.join(map(str, rig.options.connections))} connections",
        *("Workload", "rasterd", "Peer", "Its rate", "Multiple", "Target", "p50 ms", "p99 ms"),
        *("CPU ms", "Host MiB", "GPU MiB", "dB (worst)", "Size (worst)", "Replies right"),
    )


def run(rig: Rig) -> None:
    all_prepared = prepare(rig)
    begin_table(rig)
    runs, timings = [], {}
    for prepared in all_prepared:
        name = prepared.workload.name
        with rig.attempt(name, 30 + rig.options.seconds * (4 + len(rig.options.connections))):
            timings[name] = {} if rig.options.no_peers else time_peers(rig, prepared.workload)
            for connections in rig.options.connections:
                runs.append(measure(rig, prepared, connections, timings[name]))

    rates = {run.name: run.rate for run in runs}
    if P3.name in rates and PHONE.name in rates:
        multiple, target = report.against(rates[P3.name] / rates[PHONE.name], P3_TARGET)
        report.paragraph(f"Display P3 runs at {multiple} the rate of untagged: target {target}.")
    with rig.attempt("stages", 30):
        report_stages(runs)
    if not rig.options.no_peers:
        report_peers(timings)
