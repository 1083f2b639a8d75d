"""One client at a time, beside one process of libvips."""

import statistics
from dataclasses import replace

from bench import peers, report, throughput, turns
from bench.rig import Rig
from bench.workloads import Workload


def measure(rig: Rig, workload: Workload) -> None:
    seconds, exchanges = rig.options.seconds / 2, rig.exchanges(workload)
    sides, name = {"ours": lambda: rig.one_clients_ms(workload.name, exchanges, seconds)}, ""
    if not rig.options.no_peers:
        vips = {name: peer for name, peer in workload.peers.items() if name.startswith("libvips")}
        name = throughput.contenders(rig, replace(workload, peers=vips), exchanges)[-1]
        job = (vips[name], rig.cases(workload), rig.pool, seconds)
        sides["theirs"] = lambda: peers.measure(*job, processes=1).latencies_ms
    runs = turns.take_turns(sides, rig.options.runs)
    our_ms, their_ms = ([*map(statistics.fmean, runs.get(side, []))] for side in ("ours", "theirs"))

    mean = statistics.median(our_ms)
    sooner, target = report.against(
        turns.multiples(their_ms, our_ms) if their_ms else [],
        workload.latency_target if rig.has_gpu else None,
    )
    if workload.most_ms and rig.has_gpu:
        target = report.verdict(f"{workload.most_ms:g} ms", mean <= workload.most_ms)
    report.row(
        *(workload.name, mean, *report.percentiles([ms for run in runs["ours"] for ms in run])),
        *(name, statistics.median(their_ms) if their_ms else "", sooner, target),
    )


def run(rig: Rig) -> None:
    columns = ["rasterd, mean", "p50", "p99", "Peer", "Its mean", "Sooner by", "Target"]
    report.table("One client: milliseconds", "Workload", *columns)
    for workload in rig.workloads:
        if workload.latency_target or workload.most_ms:
            with rig.attempt(f"{workload.name} latency", rig.limit(1)):
                measure(rig, workload)
