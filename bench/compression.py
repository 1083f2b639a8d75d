"""The size and quality of rasterd's files in each format, beside libvips's from the same pixels."""

import io
import re
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pyvips
from PIL import Image

from bench import peers, quality, report
from bench.rig import Rig
from tests.harness import encode, psnr

# A kind of input, and the box that it is fitted to.
PICTURES = [(kind, side) for kind in ["large", "screenshot", "drawing"] for side in [512, 1600]]
MEASURES = ["db", "ssimulacra2"]


@dataclass(frozen=True)
class Lossy:
    """rasterd's files are placed on a curve of libvips's, which `save` makes at each setting."""

    queries: list[str]
    save: Callable[[pyvips.Image, int], bytes]
    settings: list[int]
    usual: int  # The setting that stands beside rasterd's default.
    same_scale: bool = False  # Then the first query must keep the quality rule.


def by_quality(format: str, image: pyvips.Image, setting: int) -> bytes:
    return peers.vips_save(image, format, setting)


def by_depth(format: str, image: pyvips.Image, setting: int, **options: object) -> bytes:
    return peers.vips_save(image, format, peers.QUALITY, bitdepth=setting, **options)


def vips_avif(image: pyvips.Image, setting: int, **options: object) -> bytes:
    return peers.vips_save(image, "heif", setting, compression="av1", Q=setting, **options)


def at_both_efforts(format: str) -> list[str]:
    return [f"format={format}", f"format={format}&effort=best"]


QUALITIES = [60, peers.QUALITY, 85, 92]
LOSSY = {
    "jpeg": Lossy(at_both_efforts("jpeg"), partial(by_quality, "jpeg"), QUALITIES, 80, True),
    "webp": Lossy(at_both_efforts("webp"), partial(by_quality, "webp"), QUALITIES, 80, True),
    "avif": Lossy(at_both_efforts("avif"), vips_avif, [35, 50, 65, 80], 65),
    "gif": Lossy(["format=gif"], partial(by_depth, "gif"), [6, 7, 8], 8),
    "palette": Lossy(["format=png&colors=256"], partial(by_depth, "png", palette=True), [4, 8], 8),
}
# The options with which libvips writes the same kind of file.
LOSSLESS: dict[str, dict[str, object]] = {
    "png": {},
    "tiff": {"compression": "deflate"},
    "webp": {"lossless": True},
}


@dataclass
class Point:
    file_size: int
    db: float
    ssimulacra2: float


def fitted(path: Path, side: int) -> bytes:
    image = Image.open(path).convert("RGB")
    image.thumbnail((side, side), Image.Resampling.LANCZOS)
    return encode(image, "PNG", compress_level=1)


def pixels(file: bytes) -> Image.Image:
    return Image.open(io.BytesIO(file)).convert("RGB")


def score(original: bytes, file: bytes) -> Point:
    from ssimulacra2 import compute_ssimulacra2

    db = psnr(pixels(original), pixels(file))
    return Point(len(file), db, compute_ssimulacra2(io.BytesIO(original), io.BytesIO(file)))


def peer_curve(lossy: Lossy, original: bytes) -> list[Point]:
    image = pyvips.Image.new_from_buffer(original, "")
    return [score(original, lossy.save(image, each)) for each in lossy.settings]


def size_at_equal(measure: str, ours: Point, curve: list[Point]) -> float:
    """Against the peer's file of the same score, or its best one if it has none as good."""
    scores, sizes = zip(*sorted((getattr(p, measure), p.file_size) for p in curve), strict=True)
    logs, wanted = np.log(sizes), getattr(ours, measure)
    theirs = np.interp(wanted, scores, logs)
    # Its worst file would flatter one that is worse still, so the curve goes on downwards.
    if wanted < scores[0] < scores[1]:
        theirs -= (scores[0] - wanted) * (logs[1] - logs[0]) / (scores[1] - scores[0])
    return float(ours.file_size / np.exp(theirs))


def change(ratios: Sequence[float]) -> str:
    """The geometric mean, with the worst."""
    return f"{statistics.geometric_mean(ratios) - 1:+.1%} ({max(ratios) - 1:+.1%})"


def originals_of(rig: Rig, kind: str, side: int) -> list[bytes]:
    return rig.pool.starmap(fitted, [(path, side) for path in rig.inputs(kind)])


def files_of(rig: Rig, originals: list[bytes], query: str) -> list[bytes]:
    route = f"/v1/copy?{query}&device={'gpu' if rig.has_gpu else 'cpu'}"
    return [rig.record(route, [original]).expected[0] for original in originals]


def measure_lossy(rig: Rig, name: str, kind: str, side: int) -> None:
    lossy, originals = LOSSY[name], originals_of(rig, kind, side)
    curves = rig.pool.map(partial(peer_curve, lossy), originals)
    for query in lossy.queries:
        files = files_of(rig, originals, query)
        points = rig.pool.starmap(score, zip(originals, files, strict=True))
        pairs = list(zip(points, curves, strict=True))
        alike = [(ours, curve[lossy.settings.index(lossy.usual)]) for ours, curve in pairs]
        comparison = quality.Comparison(
            [ours.db - theirs.db for ours, theirs in alike],
            [ours.file_size / theirs.file_size - 1 for ours, theirs in alike],
        )
        if lossy.same_scale and query == lossy.queries[0] and not comparison.holds:
            rig.fail(f"{name} {kind} {side}", "the quality rule does not hold")
        looks = statistics.mean(ours.ssimulacra2 - theirs.ssimulacra2 for ours, theirs in alike)
        report.row(
            *(f"`{query}`", f"`{kind}`, fit {side}", *comparison.cells(), f"{looks:+.1f}"),
            *(change([size_at_equal(measure, *pair) for pair in pairs]) for measure in MEASURES),
        )


def peer_size(format: str, original: bytes) -> int:
    image = pyvips.Image.new_from_buffer(original, "")
    return len(peers.vips_save(image, format, peers.QUALITY, **LOSSLESS[format]))


def measure_lossless(rig: Rig, format: str, kind: str, side: int) -> None:
    originals = originals_of(rig, kind, side)
    theirs = rig.pool.map(partial(peer_size, format), originals)
    exact = [pixels(each).tobytes() for each in originals]
    cells = []
    for query in at_both_efforts(format):
        files = files_of(rig, originals, f"{query}&lossless=true")
        if [pixels(each).tobytes() for each in files] != exact:
            rig.fail(f"{format} {kind} {side}", f"{query} changes pixels")
        cells.append(change([len(file) / size for file, size in zip(files, theirs, strict=True)]))
    report.row(f"`{format}`", f"`{kind}`, fit {side}", *cells)


def run(rig: Rig) -> None:
    def measure_all(measure: Callable[[Rig, str, str, int], None], names: list[str]) -> None:
        for name in names:
            for kind, side in PICTURES:
                if re.search(rig.options.cells, cell := f"{name} {kind} {side}"):
                    with rig.attempt(cell, 120 * len(rig.photos)):
                        measure(rig, name, kind, side)

    report.table(
        "Lossy files at the default quality, against libvips's: the mean, and the worst",
        *("Request", "Pictures", "dB", "Size", "SSIMULACRA2"),
        *("Size at equal PSNR", "Size at equal SSIMULACRA2"),
    )
    measure_all(measure_lossy, list(LOSSY))
    report.table(
        "The size of lossless files, against libvips's: the mean, and the worst",
        *("Format", "Pictures", "`effort=normal`", "`effort=best`"),
    )
    measure_all(measure_lossless, list(LOSSLESS))
