"""torchvision on the GPU as a peer: one process, with nvJPEG in batches."""

import functools
import importlib.util
import itertools
import multiprocessing
from pathlib import Path

import numpy as np
import numpy.typing as npt
from PIL import Image

from bench import peers, report
from bench.rig import Rig
from tests.batches import MEAN, STD

BATCH = 28
CLASSIFIER_BATCH = 64


def time_batches(paths: list[Path], side: int, seconds: float) -> tuple[str, peers.Timing]:
    import torch
    import torchvision
    from torchvision.transforms.v2.functional import resize

    turns = itertools.islice(itertools.cycle(paths), BATCH)
    files = [torchvision.io.read_file(str(path)) for path in turns]
    bicubic = torchvision.transforms.InterpolationMode.BICUBIC

    def thumbnails() -> list[object]:
        images = torchvision.io.decode_jpeg(files, device="cuda")
        if len({image.shape for image in images}) == 1:
            small = resize(torch.stack(images), None, bicubic, max_size=side)
        else:
            small = [resize(image, None, bicubic, max_size=side) for image in images]
        encoded = torchvision.io.encode_jpeg([image.contiguous() for image in small], peers.QUALITY)
        return [file.cpu() for file in encoded]

    return torchvision.__version__, peers.repeat(thumbnails, seconds)


def classifier_rate(paths: list[Path], seconds: float) -> float:
    """Images a second, which stay on the GPU: resized one by one or together, as is faster."""
    import torch
    import torchvision
    from torchvision.transforms.v2 import functional

    turns = itertools.islice(itertools.cycle(paths), CLASSIFIER_BATCH)
    files = [torchvision.io.read_file(str(path)) for path in turns]

    def cropped(images: torch.Tensor) -> torch.Tensor:
        return functional.center_crop(functional.resize(images, [256]), [224])

    def tensors(together: bool) -> None:
        images = torchvision.io.decode_jpeg(files, device="cuda")
        crops = cropped(torch.stack(images)) if together else torch.stack([*map(cropped, images)])
        floats = functional.to_dtype(crops, torch.float16, scale=True)
        functional.normalize(floats, list(MEAN), list(STD), inplace=True)
        torch.cuda.synchronize()

    ways = (functools.partial(tensors, together) for together in (False, True))
    return CLASSIFIER_BATCH * max(peers.repeat(way, seconds / 2, 2).rate for way in ways)


def classifier_on_cpu(paths: list[Path]) -> npt.NDArray[np.float32]:
    from torchvision import transforms

    steps = [transforms.Resize(256), transforms.CenterCrop(224), transforms.ToTensor()]
    transform = transforms.Compose([*steps, transforms.Normalize(MEAN, STD)])
    return np.stack([transform(Image.open(path).convert("RGB")).numpy() for path in paths])


def run(rig: Rig) -> None:
    if not rig.cards.handles or not importlib.util.find_spec("torchvision"):
        report.paragraph("torchvision is left out: it needs a GPU, and to be installed.")
        return
    report.table(
        "torchvision on the GPU, without HTTP", "Workload", "Version", "Images/s", "CPU ms"
    )
    with rig.attempt("torchvision", 90), multiprocessing.get_context("spawn").Pool(1) as pool:
        for workload in rig.workloads:
            if workload.name in ("thumb", "phone", "small"):
                job = (rig.inputs(workload.input), workload.side, rig.options.seconds / 2)
                version, timing = pool.apply(time_batches, job)
                report.row(workload.name, version, BATCH * timing.rate, timing.cpu_ms / BATCH)
