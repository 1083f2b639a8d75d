"""Scores results against a full decode and floating-point arithmetic."""

import functools
import io
import statistics
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import cv2
import numpy as np
import numpy.typing as npt
from PIL import Image, ImageCms, ImageOps, ImageSequence

from bench import peers
from bench.inputs import Case
from tests.harness import psnr

Pixels = npt.NDArray[np.float32]
# A workload's exact result, before any resizing.
Reference = Callable[[Case], Pixels]

MOST_DB_LOST = 0.3
MOST_SIZE_GAINED = 0.05


def as_pixels(image: object) -> Pixels:
    return np.atleast_3d(np.asarray(image, np.float32))


def frame_as_seen(frame: Image.Image) -> Pixels:
    """Gray or RGB, laid on white."""
    if not frame.has_transparency_data:
        return as_pixels(frame.convert("L" if frame.mode in ("1", "L") else "RGB"))
    pixels = as_pixels(frame.convert("RGBA"))
    return as_pixels(255 + (pixels[..., :3] - 255) * (pixels[..., 3:] / 255))


def as_seen(image: Image.Image) -> Pixels:
    """An animation has the channels of all its frames."""
    if image.format not in ("GIF", "WEBP"):
        return frame_as_seen(image)
    return as_pixels(np.dstack([frame_as_seen(frame) for frame in ImageSequence.Iterator(image)]))


def open_output(file: bytes) -> Image.Image:
    if file.startswith(b"\x93NUMPY"):
        return Image.fromarray(np.load(io.BytesIO(file)))
    return Image.open(io.BytesIO(file))


def decoded(case: Case) -> Pixels:
    image = Image.open(case[0])
    ImageOps.exif_transpose(image, in_place=True)
    if profile := image.info.get("icc_profile"):
        srgb = ImageCms.createProfile("sRGB")
        ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, inPlace=True)
    return as_seen(image)


def blurred(case: Case) -> Pixels:
    return as_pixels(cv2.GaussianBlur(decoded(case), (0, 0), peers.BLUR_SIGMA))


def gray(case: Case) -> Pixels:
    return as_pixels(cv2.cvtColor(decoded(case), cv2.COLOR_RGB2GRAY))


def blended(case: Case) -> Pixels:
    image, overlay = decoded(case), decoded(case[1:])
    return as_pixels(image + peers.BLEND_OPACITY * (overlay - image))


def edges(case: Case) -> Pixels:
    return as_pixels(peers.find_edges(gray(case).round().astype(np.uint8)))


@dataclass
class Score:
    """Of one output file."""

    db: float
    file_size: int
    size: tuple[int, int]


def score_case(
    reference: Reference, case: Case, replies: list[bytes], rivals: Mapping[str, peers.Peer]
) -> dict[str, list[Score]]:
    """Scores rasterd's outputs for one request, and each peer's."""
    planes = [Image.fromarray(plane) for plane in np.moveaxis(reference(case), -1, 0)]

    @functools.cache
    def exact(size: tuple[int, int]) -> Pixels:
        resized = [as_pixels(plane.resize(size, Image.Resampling.LANCZOS)) for plane in planes]
        return as_pixels(np.dstack(resized).clip(0, 255))

    def score(file: bytes) -> Score:
        image = open_output(file)
        db = psnr(*np.broadcast_arrays(as_seen(image), exact(image.size)))
        return Score(db, len(file), image.size)

    files = [path.read_bytes() for path in case]
    outputs = {"rasterd": replies} | {name: peer(files) for name, peer in rivals.items()}
    return {name: [score(file) for file in outputs[name]] for name in outputs}


@dataclass
class Comparison:
    """rasterd against one peer, with an entry for each output file."""

    db_gained: list[float]
    size_gained: list[float]  # As a share of the peer's file.

    @property
    def holds(self) -> bool:
        return min(self.db_gained) >= -MOST_DB_LOST and max(self.size_gained) <= MOST_SIZE_GAINED

    def cells(self) -> tuple[str, str]:
        """The mean differences in quality and in size, each with the worst."""
        return (
            f"{statistics.mean(self.db_gained):+.2f} ({min(self.db_gained):+.2f})",
            f"{statistics.mean(self.size_gained):+.1%} ({max(self.size_gained):+.1%})",
        )


def compare(cases: list[dict[str, list[Score]]], peer: str) -> Comparison:
    pairs = [pair for case in cases for pair in zip(case["rasterd"], case[peer], strict=True)]
    for ours, theirs in pairs:
        # Libraries round a side differently.
        if not np.allclose(ours.size, theirs.size, rtol=0, atol=1):
            raise ValueError(f"rasterd's result is {ours.size}, and {peer}'s is {theirs.size}")
    return Comparison(
        [ours.db - theirs.db for ours, theirs in pairs],
        [ours.file_size / theirs.file_size - 1 for ours, theirs in pairs],
    )
