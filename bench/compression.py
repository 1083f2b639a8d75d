"""The size and quality of rasterd's WebP files, beside libvips's from the same pixels."""

import io
import statistics
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyvips
from PIL import Image

from bench import peers, quality, report
from bench.rig import Rig
from tests.harness import encode, psnr

# A kind of input, and the box that it is fitted to.
PICTURES = [(kind, side) for kind in ["large", "screenshot", "drawing"] for side in [512, 1600]]
# libvips's files at these qualities make the curve on which rasterd's is placed.
PEER_QUALITIES = [60, peers.QUALITY, 85, 92]


@dataclass
class Point:
    file_size: int
    db: float
    ssimulacra2: float


def fitted(path: Path, side: int) -> bytes:
    image = Image.open(path).convert("RGB")
    image.thumbnail((side, side), Image.Resampling.LANCZOS)
    return encode(image, "PNG", compress_level=1)


def score(original: bytes, file: bytes) -> Point:
    from ssimulacra2 import compute_ssimulacra2

    db = psnr(Image.open(io.BytesIO(original)), Image.open(io.BytesIO(file)))
    return Point(len(file), db, compute_ssimulacra2(io.BytesIO(original), io.BytesIO(file)))


def peer_curve(original: bytes) -> list[Point]:
    image = pyvips.Image.new_from_buffer(original, "")
    return [score(original, peers.vips_save(image, "webp", each)) for each in PEER_QUALITIES]


def size_at_equal(measure: str, ours: Point, curve: list[Point]) -> float:
    """Against the peer's file of the same score, or its best one if it has none as good."""
    scores, sizes = zip(*sorted((getattr(p, measure), p.file_size) for p in curve), strict=True)
    return float(ours.file_size / np.exp(np.interp(getattr(ours, measure), scores, np.log(sizes))))


def measure(rig: Rig, kind: str, side: int) -> None:
    paths = rig.inputs(kind)
    originals = rig.pool.starmap(fitted, [(path, side) for path in paths])
    route = f"/v1/copy?format=webp&device={'gpu' if rig.has_gpu else 'cpu'}"
    files = [rig.record(route, [original]).expected[0] for original in originals]
    scoring = rig.pool.starmap_async(score, zip(originals, files, strict=True))
    pairs = list(zip(rig.pool.map(peer_curve, originals), scoring.get(), strict=True))

    alike = [(ours, curve[PEER_QUALITIES.index(peers.QUALITY)]) for curve, ours in pairs]
    comparison = quality.Comparison(
        [ours.db - theirs.db for ours, theirs in alike],
        [ours.file_size / theirs.file_size - 1 for ours, theirs in alike],
    )
    if not comparison.holds:
        rig.fail(f"{kind} at {side}", "the quality rule does not hold")
    equal_sizes = (
        statistics.geometric_mean(size_at_equal(name, ours, curve) for curve, ours in pairs)
        for name in ["db", "ssimulacra2"]
    )
    report.row(
        f"`{kind}`, fit {side}",
        *comparison.cells(),
        f"{statistics.mean(ours.ssimulacra2 - theirs.ssimulacra2 for ours, theirs in alike):+.1f}",
        *(f"{ratio - 1:+.1%}" for ratio in equal_sizes),
    )


def run(rig: Rig) -> None:
    report.table(
        f"WebP at quality {peers.QUALITY}, against libvips",
        *("Pictures", "dB (worst)", "Size (worst)", "SSIMULACRA2"),
        *("Size at equal PSNR", "Size at equal SSIMULACRA2"),
    )
    for kind, side in PICTURES:
        with rig.attempt(f"{kind} at {side}", 60 * len(rig.photos)):
            measure(rig, kind, side)
