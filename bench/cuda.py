"""Runs the CUDA programs of bench/gpu/: the experiments, and nvJPEG as a peer."""

import math
import statistics
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
from PIL import Image

from bench import machine, peers, report
from bench.rig import Rig
from tests.harness import BUILD

EXPERIMENTS = BUILD / "bench" / "experiments"
NVJPEG = BUILD / "bench" / "nvjpeg"


def can_run(rig: Rig, program: Path) -> bool:
    if not (able := bool(rig.cards.handles) and program.exists()):
        report.paragraph(f"{program.name} is left out: it needs a GPU, and to be built.")
    return able


def output_rows(command: Sequence[str | Path], stdin: str = "") -> Iterator[list[str]]:
    """The fields of each line that a program prints, as it comes."""
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as process:
        assert process.stdin and process.stdout
        try:
            with process.stdin:
                process.stdin.write(stdin)
            yield from (line.rstrip().split("\t") for line in process.stdout)
            if process.wait():
                raise subprocess.CalledProcessError(process.returncode, command)
        finally:
            process.kill()


def opencv_edges_ms(path: Path, threads: int) -> float:
    frame = peers.opencv_open(path.read_bytes())
    cv2.setNumThreads(threads)
    timing = peers.repeat(lambda: peers.find_edges(cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)), 0.4)
    return statistics.median(timing.latencies_ms)


def run_experiments(rig: Rig) -> None:
    if not can_run(rig, EXPERIMENTS):
        return
    with rig.attempt("experiments", 40):
        medium, large = rig.inputs("medium"), rig.inputs("large")[0]
        titles = {
            "blend": "Blend, 1920x1280",
            "bands": "Copy there and back in bands, {}x{}".format(*Image.open(large).size),
            "edges": "Gray, bilateral, Canny, 1920x1280",
        }
        title = "Experiments, from pixels in host memory to pixels there"
        report.table(title, "Experiment", "How", "ms", "Frames/s")
        for name, how, ms in output_rows([EXPERIMENTS, medium[0], medium[-1], large]):
            report.row(titles[name], how, float(ms), 1e3 / float(ms))
        for how, threads in [("one core", 1), (f"{machine.CORES} cores", machine.CORES)]:
            frame_ms = opencv_edges_ms(medium[0], threads)
            report.row(titles["edges"], f"OpenCV, {how}", frame_ms, 1e3 / frame_ms)


def run_nvjpeg(rig: Rig) -> None:
    if not can_run(rig, NVJPEG):
        return
    threads = machine.CORES
    decoded = {kind: kind for kind in ["small", "medium", "large"]}
    methods = [
        ("cpu-huffman", "Decode, Huffman on the CPU", threads, decoded),
        ("gpu-huffman", "Decode, Huffman on the GPU", threads, decoded),
        ("encode", "Encode", threads, {"thumbnail": "512x341", "medium": "1920x1280"}),
        ("hardware", "Decode, hardware engines, in batches", 1, decoded),
        ("hardware", "Decode, hardware engines, in batches", 4, decoded),
    ]
    with rig.attempt("nvJPEG", 40 + 4 * rig.options.seconds):
        labels, jobs = [], ""
        for method, title, count, kinds in methods:
            for kind, label in kinds.items():
                labels.append((title, count, label))
                jobs += "\t".join(map(str, [method, count, *rig.inputs(kind)])) + "\n"
        report.table("nvJPEG alone", "Work", "Threads", "Images", "Images/s", "CPU ms")
        rows = output_rows([NVJPEG, str(rig.options.seconds / 4)], jobs)
        for (rate, cpu_ms), cells in zip(rows, labels, strict=True):
            if not math.isnan(float(rate)):
                report.row(*cells, float(rate), float(cpu_ms))
