"""Phone photos in HEIC: the daemon as it is set up, beside its own CPU back end."""

import statistics
import tempfile
from pathlib import Path

from bench import quality, report, traffic
from bench.rig import Rig
from bench.throughput import WARM_UP
from bench.workloads import fit_route

ROUTE = fit_route(1024, "jpeg")
TARGET = 8
MOST_MS = 25


def photos(rig: Rig) -> list[bytes]:
    """The folder's own HEIC files, or else one made from its first photo."""
    paths = sorted(path for path in rig.options.photos.glob("*") if path.suffix.lower() == ".heic")
    return [path.read_bytes() for path in paths or [rig.start_making_one("heic-grid").get()]]


def compare(rig: Rig, ours: list[traffic.Exchange], cpu: list[traffic.Exchange]) -> None:
    """The reference is made from the CPU's full decode."""
    with tempfile.TemporaryDirectory() as folder:
        jobs: list[tuple[object, ...]] = []
        for number, pair in enumerate(zip(ours, cpu, strict=True)):
            whole = Path(folder, str(number))
            whole.write_bytes(
                rig.record("/v1/copy?format=pnm&device=cpu", [pair[0].body]).expected[0]
            )
            jobs += [(quality.decoded, (whole,), each.expected, {}) for each in pair]
        scores = [score["rasterd"] for score in rig.pool.starmap(quality.score_case, jobs)]
    cases = [{"rasterd": a, "cpu": b} for a, b in zip(scores[::2], scores[1::2], strict=True)]
    comparison = quality.compare(cases, "cpu")
    report.paragraph(
        f"Against the CPU's replies, the worst is {min(comparison.db_gained):+.2f} dB and"
        f" {max(comparison.size_gained):+.1%} in size."
    )
    if not comparison.holds:
        rig.fail("heic", "the quality rule does not hold")


def measure(rig: Rig, name: str, exchanges: list[traffic.Exchange]) -> tuple[float, float]:
    """Prints a row. Returns the rate, and one client's milliseconds."""
    end = WARM_UP + rig.options.seconds
    connections = rig.options.connections[-1]
    with rig.watch() as watch:
        load = rig.send(exchanges, connections=connections, seconds=end)
    rig.check(name, load)
    alone = rig.send(exchanges, connections=1, seconds=rig.options.seconds / 2)
    rig.check(name, alone)

    rate, alone_ms = load.steady_rate(connections), statistics.fmean(alone.latencies_ms())
    report.row(
        name,
        "+".join(sorted({meta["input"]["decoder"] for meta in load.metadata()})),
        rate,
        *report.percentiles(load.latencies_ms()),
        1e3 * watch.cpu_seconds / len(load.requests),
        alone_ms,
    )
    return rate, alone_ms


def run(rig: Rig) -> None:
    with rig.attempt("heic", 120 + 4 * rig.options.seconds):
        files = photos(rig)
        ours = [rig.record(ROUTE, [file]) for file in files]
        cpu = [rig.record(f"{ROUTE}&device=cpu", [file]) for file in files]

        columns = ["Decoder", "Requests/s", "p50 ms", "p99 ms", "CPU ms", "One client, ms"]
        report.table(f"HEIC, fit 1024, from {len(files)} photos", "Workload", *columns)
        rate, alone_ms = measure(rig, "heic", ours)
        if not rig.has_gpu:
            return
        multiple, target = report.against(rate / measure(rig, "device=cpu", cpu)[0], TARGET)
        report.paragraph(
            f"That is {multiple} the CPU back end's rate: target {target}. One client: target"
            f" {report.verdict(f'{MOST_MS} ms', alone_ms <= MOST_MS)}."
        )
        compare(rig, ours, cpu)
