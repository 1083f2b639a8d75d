"""nvImageCodec as a peer: one process, which decodes batches and leaves them on the card."""

import ctypes
import importlib.metadata
import itertools
import multiprocessing
from pathlib import Path

from bench import peers, report
from bench.rig import Rig

BATCH = 64


def is_installed() -> bool:
    """Its wheels have a name for each version of CUDA."""
    return any(
        each.name.startswith("nvidia-nvimgcodec") for each in importlib.metadata.distributions()
    )


def time_batches(paths: list[Path], seconds: float) -> tuple[str, peers.Timing]:
    from nvidia import nvimgcodec

    driver, decoder = ctypes.CDLL("libcuda.so.1"), nvimgcodec.Decoder()
    files = [path.read_bytes() for path in itertools.islice(itertools.cycle(paths), BATCH)]
    images = decoder.decode([nvimgcodec.CodeStream(file) for file in files])

    def decode_again() -> None:
        streams = [nvimgcodec.CodeStream(file) for file in files]
        if None in decoder.decode(streams, images=images) or driver.cuCtxSynchronize() != 0:
            raise RuntimeError("nvImageCodec cannot decode a batch")

    return nvimgcodec.__version__, peers.repeat(decode_again, seconds, 2)


def run(rig: Rig) -> None:
    if not rig.cards.handles or not is_installed():
        report.paragraph("nvImageCodec is left out: it needs a GPU, and to be installed.")
        return
    report.table("nvImageCodec, decoding only", "Input", "Version", "Images/s", "CPU ms")
    with rig.attempt("nvImageCodec", 90), multiprocessing.get_context("spawn").Pool(1) as pool:
        for kind in ["small", "medium", "large"]:
            version, timing = pool.apply(time_batches, (rig.inputs(kind), rig.options.seconds / 2))
            report.row(kind, version, BATCH * timing.rate, timing.cpu_ms / BATCH)
