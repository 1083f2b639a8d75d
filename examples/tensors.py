#!/usr/bin/env python3
"""Usage: tensors.py FOLDER. Reads a folder as batches for an ImageNet classifier."""

import io
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import numpy.typing as npt
from batch_client import Refused, process, walk

CLASSIFIER = {
    "ops": "resize:shorter=256:filter=bilinear,crop:width=224:height=224:rounding=even",
    "format": "npy",
    "dtype": "float32",
    "layout": "chw",
    "mean": "0.485,0.456,0.406",
    "std": "0.229,0.224,0.225",
}


def batches(folder: Path, size: int = 64) -> Iterator[tuple[list[Path], npt.NDArray[np.float32]]]:
    """Yields paths, and their images as one array. A file that fails is reported and left out."""
    images: dict[Path, npt.NDArray[np.float32]] = {}
    for outcome in process(walk(folder, set()), CLASSIFIER):
        if outcome.failure:
            print(f"{str(outcome.path)!r}: {outcome.failure}", file=sys.stderr)
            continue
        images[outcome.path] = np.load(io.BytesIO(outcome.result))
        if len(images) == size:
            yield list(images), np.stack(list(images.values()))
            images = {}
    if images:
        yield list(images), np.stack(list(images.values()))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    try:
        for _, batch in batches(Path(sys.argv[1])):
            print(batch.shape, batch.dtype, f"mean {batch.mean():.2f}")
    except (OSError, Refused) as error:
        sys.exit(str(error))
