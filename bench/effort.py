"""What each `effort` costs and saves in each format, and AVIF beside libvips's."""

import functools
import statistics
import time
from pathlib import Path

import psutil
import pyvips

from bench import compression, report
from bench.compression import Point
from bench.rig import Rig

SIDE = 512
ALL = ["fast", "normal", "best"]
FORMATS = {
    "avif": ALL,
    "webp": ALL,
    "jpeg": ALL[1:],
    "jxl&lossless=true": ALL,
    "webp&lossless=true": ALL,
    "png": ALL[1:],
    "tiff": ALL[1:],
}
LOSSY = {"avif", "webp", "jpeg"}
# libvips's efforts, of which the last is its default, and a quality that looks like ours.
PEER_EFFORTS, PEER_QUALITY = [0, 1, 2, 4], 65
CURVE_QUALITIES = [35, 50, 65, 80]

Encoded = tuple[bytes, float]  # A file, and the CPU milliseconds that it took from a PNG.


def vips_avif(original: bytes, effort: int, quality: int) -> Encoded:
    started = time.process_time()
    image = pyvips.Image.new_from_buffer(original, "")
    file = image.heifsave_buffer(compression="av1", effort=effort, Q=quality, keep="none")
    return file, 1e3 * (time.process_time() - started)


def peer_curve(original: bytes) -> list[Point]:
    files = (vips_avif(original, PEER_EFFORTS[-1], quality)[0] for quality in CURVE_QUALITIES)
    return [compression.score(original, file) for file in files]


def daemon_cpu_ms(rig: Rig) -> float:
    """With its helpers. The scheduler counts nanoseconds, where psutil has only ticks."""
    daemon = psutil.Process(rig.daemon.process.pid)
    tasks = (Path(f"/proc/{each.pid}/task") for each in [daemon, *daemon.children()])
    files = (file for folder in tasks for file in folder.glob("*/schedstat"))
    return sum(int(file.read_text().split()[0]) for file in files) / 1e6


def ours(rig: Rig, original: bytes, query: str) -> Encoded:
    before = daemon_cpu_ms(rig)
    file = rig.record(f"/v1/copy?device=cpu&{query}", [original]).expected[0]
    return file, daemon_cpu_ms(rig) - before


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

    originals = rig.pool.starmap(compression.fitted, [(path, SIDE) for path in rig.inputs(kind)])
    curves = rig.pool.map(peer_curve, originals)
    report.table(
        f"`{kind}`, fit {SIDE}, at the default quality",
        *("Format", "Effort", "CPU ms", "kB", "SSIMULACRA2"),
        "Size against libvips's default AVIF of that score",
    )
    for format, efforts in FORMATS.items():
        for effort in efforts:
            results = [ours(rig, each, f"format={format}&effort={effort}") for each in originals]
            row(f"`{format}`", effort, results, format in LOSSY)
    for level in PEER_EFFORTS:
        write = functools.partial(vips_avif, effort=level, quality=PEER_QUALITY)
        row("libvips's AVIF", level, rig.pool.map(write, originals), True)


def run(rig: Rig) -> None:
    for kind in ["large", "screenshot"]:
        with rig.attempt(f"effort on {kind}", 120 * len(rig.photos)):
            measure(rig, kind)
