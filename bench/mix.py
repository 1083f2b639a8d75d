"""All the workloads at once, for long enough to show whether the rate holds."""

import numpy as np

from bench import report
from bench.rig import Rig

INTERVALS = 12


def run(rig: Rig) -> None:
    seconds = rig.options.mix_seconds
    with rig.attempt("mix", 60 + seconds):
        exchanges = rig.mixture()
        with rig.watch() as watch:
            outcome = rig.send(exchanges, connections=rig.options.connections[-1], seconds=seconds)
        rig.check("mix", outcome)

        title = "A mix of the workloads, with one request in ten a progressive JPEG"
        report.table(title, "Until second", "Requests/s", "p50 ms", "p99 ms", "Slowest ms")
        for start in np.arange(INTERVALS) * seconds / INTERVALS:
            end = start + seconds / INTERVALS
            latencies = outcome.latencies_ms(start, end)
            spread = [*report.percentiles(latencies), max(latencies)] if latencies else [""] * 3
            report.row(f"{end:g}", f"{outcome.rate(start, end):,.0f}", *spread)
        report.paragraph(
            f"{outcome.verdicts()['right']:,} of {len(outcome.requests):,} replies were right, and"
            f" the slowest took {max(outcome.latencies_ms()):,.0f} ms. Peak memory:"
            f" {watch.peak_host_mib:,.0f} MiB on the host, {watch.peak_gpu_mib:,.0f} on the GPU."
        )
