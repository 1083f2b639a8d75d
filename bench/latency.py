"""One client at a time, beside one process of libvips."""

import statistics

from bench import peers, report
from bench.rig import Rig
from bench.workloads import Workload


def measure(rig: Rig, workload: Workload) -> None:
    seconds = rig.options.seconds / 2
    outcome = rig.send(rig.exchanges(workload), connections=1, seconds=seconds)
    rig.check(workload.name, outcome)
    ours = outcome.latencies_ms()

    rival: list[object] = ["", "", ""]
    if not rig.options.no_peers:
        cases = rig.cases(workload)
        timing = peers.measure(workload.peers["libvips"], cases, rig.pool, seconds, processes=1)
        mean = statistics.fmean(timing.latencies_ms)
        target = workload.latency_target if rig.has_gpu else None
        rival = [mean, *report.against(mean / statistics.fmean(ours), target)]
    if workload.most_ms and rig.has_gpu:
        rival[-1] = report.verdict(
            f"{workload.most_ms:g} ms", statistics.fmean(ours) <= workload.most_ms
        )
    report.row(workload.name, statistics.fmean(ours), *report.percentiles(ours), *rival)


def run(rig: Rig) -> None:
    columns = ["rasterd, mean", "p50", "p99", "libvips, mean", "Sooner by", "Target"]
    report.table("One client: milliseconds", "Workload", *columns)
    for workload in rig.workloads:
        if workload.latency_target or workload.most_ms:
            with rig.attempt(f"{workload.name} latency", 30 + 2 * rig.options.seconds):
                measure(rig, workload)
