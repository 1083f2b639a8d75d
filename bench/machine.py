"""This machine, and what a process uses of it."""

import contextlib
import ctypes
import os
import re
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import psutil
import pynvml

CORE_IDS = sorted(os.sched_getaffinity(0))
CORES = len(CORE_IDS)
MIB = 1 << 20


def keep_freed_memory() -> None:
    """Stops malloc from returning memory to the kernel, only to fault it in for the next image."""
    trim_threshold, mmap_max, arena_max = -1, -4, -8  # From malloc.h.
    for option, value in [(trim_threshold, 1024 * MIB), (mmap_max, 0), (arena_max, 1)]:
        ctypes.CDLL(None).mallopt(option, value)


def confine_to(cores: list[int]) -> None:
    """Moves every thread of this process."""
    for thread in psutil.Process().threads():
        with contextlib.suppress(ProcessLookupError):
            os.sched_setaffinity(thread.id, cores)


@contextlib.contextmanager
def children_held_to(cores: int | None) -> Iterator[None]:
    """Processes that this thread starts meanwhile get only so many cores, or all."""
    os.sched_setaffinity(0, CORE_IDS[:cores])
    try:
        yield
    finally:
        os.sched_setaffinity(0, CORE_IDS)


class Cards:
    """The NVIDIA GPUs, if any. Memory counts from what was in use when this object was made."""

    def __init__(self) -> None:
        self.handles = []
        with contextlib.suppress(pynvml.NVMLError):
            pynvml.nvmlInit()
            count = pynvml.nvmlDeviceGetCount()
            self.handles = [pynvml.nvmlDeviceGetHandleByIndex(i) for i in range(count)]
        self.others_mib = 0.0
        self.others_mib = self.used_mib()

    def used_mib(self) -> float:
        used = sum(int(pynvml.nvmlDeviceGetMemoryInfo(card).used) for card in self.handles)
        return used / MIB - self.others_mib

    def busy(self) -> float:
        """The share of the time in which some kernel ran."""
        rates = (int(pynvml.nvmlDeviceGetUtilizationRates(card).gpu) for card in self.handles)
        return max(rates, default=0) / 100


def describe(cards: Cards) -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    names = ", ".join(pynvml.nvmlDeviceGetName(card) for card in cards.handles)
    return f"{CORES} cores of {model[1] if model else os.uname().machine}; {names or 'no GPU'}"


def summed(measure: Callable[[psutil.Process], float], pid: int) -> float:
    """Over a process and its descendants, any of which may end meanwhile."""
    total, family = 0.0, []
    with contextlib.suppress(psutil.NoSuchProcess):
        family = [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]
    for process in family:
        with contextlib.suppress(psutil.NoSuchProcess, OSError):
            total += measure(process)
    return total


def cpu_seconds(pid: int) -> float:
    """Of a process and its descendants. Only those that have ended count in whole ticks."""

    def seconds(process: psutil.Process) -> float:
        clock, times = ctypes.c_int(), process.cpu_times()
        if ctypes.CDLL(None).clock_getcpuclockid(process.pid, ctypes.byref(clock)):
            raise psutil.NoSuchProcess(process.pid)
        return time.clock_gettime(clock.value) + times.children_user + times.children_system

    return summed(seconds, pid)


@dataclass
class Sample:
    host_mib: float
    gpu_mib: float
    gpu_busy: float


class Watch:
    """Samples a process, its children and the GPUs during a `with` block."""

    INTERVAL = 0.2

    def __init__(self, pid: int, cards: Cards) -> None:
        self.pid = pid
        self.cards = cards
        self.samples: list[Sample] = []
        self.cpu_seconds = 0.0
        self.cores_busy = 0.0  # With the work of every process.
        self._ended = threading.Event()
        self._thread = threading.Thread(target=self._run)

    def __enter__(self) -> Self:
        self._cpu_before = cpu_seconds(self.pid)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        self._thread.join()
        self.cpu_seconds = cpu_seconds(self.pid) - self._cpu_before

    @property
    def peak_host_mib(self) -> float:
        return max(sample.host_mib for sample in self.samples)

    @property
    def peak_gpu_mib(self) -> float:
        return max(sample.gpu_mib for sample in self.samples)

    def _run(self) -> None:
        started, idle_before = time.monotonic(), psutil.cpu_times().idle
        ended = False
        while not ended:
            ended = self._ended.wait(self.INTERVAL)
            host_mib = summed(lambda process: process.memory_info().rss, self.pid) / MIB
            self.samples.append(Sample(host_mib, self.cards.used_mib(), self.cards.busy()))
        idle_cores = (psutil.cpu_times().idle - idle_before) / (time.monotonic() - started)
        self.cores_busy = (os.cpu_count() or CORES) - idle_cores
