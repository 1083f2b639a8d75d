"""Phone photos in HEIC: the daemon as it is set up, beside its own CPU back end."""

import statistics
import tempfile
from pathlib import Path

from bench import quality, report, throughput, traffic
from bench.rig import Rig
from bench.throughput import Load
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


def mean_ms(rig: Rig, load: Load) -> float:
    return statistics.fmean(rig.one_clients_ms(load.name, load.exchanges, rig.options.seconds / 2))


def run(rig: Rig) -> None:
    runs = []
    with rig.attempt("heic", 60 + rig.limit(3)):
        files, connections = photos(rig), rig.options.connections[-1]
        ours, cpu = (
            Load(name, [rig.record(route, [file]) for file in files], connections)
            for name, route in [("heic", ROUTE), ("device=cpu", f"{ROUTE}&device=cpu")]
        )
        rival = throughput.Rival(cpu.name, lambda: throughput.time_once(rig, cpu).rate)
        result = throughput.contest(rig, ours, rival if rig.has_gpu else None)
        runs.append(result.run)
        decoders = (meta["input"]["decoder"] for meta in result.run.outcome.metadata())
        alone_ms = mean_ms(rig, ours)

        columns = [*throughput.CONTEST_COLUMNS, "Decoder", "One client, ms"]
        report.table(f"HEIC, fit 1024, from {len(files)} photos", *columns)
        report.row(*result.cells(TARGET), throughput.distinct(decoders), alone_ms)
        if rig.has_gpu:
            report.paragraph(
                f"With device=cpu one client waits {mean_ms(rig, cpu):.0f} ms. On the GPU:"
                f" target {report.verdict(f'{MOST_MS} ms', alone_ms <= MOST_MS)}."
            )
            compare(rig, ours.exchanges, cpu.exchanges)
    throughput.time_on_few_cores(rig, runs)
