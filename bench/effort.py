"""What each `effort` costs and saves in each format, and AVIF beside libvips's."""

import functools
import statistics
import time

import pyvips

from bench import compression, machine, report
from bench.rig import Rig

SIDE = 512
ALL = ["fast", "normal", "best"]
FORMATS = {
    "avif": ALL,
    "webp": ALL,
    "jpeg": ALL[1:],
    "jxl": ALL,
    "jxl&lossless=true": ALL,
    "webp&lossless=true": ALL,
    "png": ALL[1:],
    "tiff": ALL,
}
AVIF = compression.LOSSY["avif"]
PEER_EFFORTS = [0, 1, 2, 4]  # The last is libvips's default.

Encoded = tuple[bytes, float]  # A file, and the CPU milliseconds that it took from a PNG.


def theirs(original: bytes, effort: int) -> Encoded:
    started = time.process_time()
    file = compression.vips_avif(
        pyvips.Image.new_from_buffer(original, ""), AVIF.usual, effort=effort
    )
    return file, 1e3 * (time.process_time() - started)


def ours(rig: Rig, original: bytes, query: str) -> Encoded:
    pid = rig.daemon.process.pid
    before = machine.cpu_seconds(pid)
    file = rig.record(f"/v1/copy?device=cpu&{query}", [original]).expected[0]
    return file, 1e3 * (machine.cpu_seconds(pid) - before)


def measure(rig: Rig, kind: str) -> None:
    def row(name: str, effort: object, results: list[Encoded], lossy: bool) -> None:
        files, times = zip(*results, strict=True)
        looks = ["", ""]
        if lossy:
            points = rig.pool.starmap(compression.score, zip(originals, files, strict=True))
            ratio = statistics.geometric_mean(
                compression.size_at_equal("ssimulacra2", point, curve)
                for point, curve in zip(points, curves, strict=True)
            )
            looks = [f"{statistics.mean(p.ssimulacra2 for p in points):.1f}", f"{ratio - 1:+.0%}"]
        size = statistics.geometric_mean(map(len, files)) / 1e3
        report.row(name, str(effort), statistics.mean(times), f"{size:.1f}", *looks)

    originals = compression.originals_of(rig, kind, SIDE)
    curves = rig.pool.map(functools.partial(compression.peer_curve, AVIF), originals)
    report.table(
        f"`{kind}`, fit {SIDE}, at the default quality",
        *("Format", "Effort", "CPU ms", "kB", "SSIMULACRA2"),
        "Size against libvips's default AVIF of that score",
    )
    for format, efforts in FORMATS.items():
        for effort in efforts:
            results = [ours(rig, each, f"format={format}&effort={effort}") for each in originals]
            row(f"`{format}`", effort, results, format in compression.LOSSY)
    for level in PEER_EFFORTS:
        write = functools.partial(theirs, effort=level)
        row("libvips's AVIF", level, rig.pool.map(write, originals), True)


def run(rig: Rig) -> None:
    for kind in ["large", "screenshot"]:
        with rig.attempt(f"effort on {kind}", 120 * len(rig.photos)):
            measure(rig, kind)
