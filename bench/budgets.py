"""Requests that strain the memory budget, the workers or the helpers, as an operator might meet.

Each drill has a new daemon with three workers. It returns whether the daemon did the right thing,
and what it saw. Beyond that, resident memory must stay within what docs/deployment.md promises.
"""

import contextlib
import socket
import struct
import time
import zlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
import psutil
from PIL import Image

from bench import machine, report, traffic
from bench.rig import Rig
from tests.harness import Daemon, encode, form

WORKERS = 3
# Beside host_memory.
DAEMON_MIB, WORKER_MIB, CUDA_MIB = 32, 16, 1024

ICON = encode(Image.new("RGB", (48, 48), "teal"))
Finding = tuple[bool, str]


class CloseWatch(machine.Watch):
    INTERVAL = 0.02


def photo(rig: Rig, megapixels: float, **options: object) -> bytes:
    width = round(1155 * megapixels**0.5)
    return encode(Image.open(rig.photos[0]).resize((width, width * 3 // 4)), "JPEG", **options)


def noise(width: int, height: int) -> Image.Image:
    return Image.fromarray(np.random.default_rng(0).integers(0, 256, (height, width, 4), np.uint8))


def at_once(rig: Rig, count: int, *request: Any) -> set[int]:
    """The statuses that so many copies of a request get."""
    with ThreadPoolExecutor(count) as clients:
        replies = [clients.submit(rig.daemon.request, "POST", *request) for _ in range(count)]
        return {reply.result().status for reply in replies}


def all_served(rig: Rig, count: int, *request: Any) -> Finding:
    statuses = at_once(rig, count, *request)
    return statuses == {200}, f"Statuses: {statuses}"


def send_and_ignore(rig: Rig, route: str, body: bytes) -> socket.socket:
    return rig.connect(traffic.Exchange(route, body, []).message())


def busy_workers(rig: Rig) -> int:
    return int(rig.stats()["busy_workers"])


def seconds_until(condition: Callable[[], object]) -> float:
    started = time.monotonic()
    while not condition():
        time.sleep(0.01)
    return time.monotonic() - started


def icons_pass(daemon: Daemon, seconds: float) -> Finding:
    statuses, slowest, end = set(), 0.0, time.monotonic() + seconds
    while (started := time.monotonic()) < end:
        statuses.add(daemon.request("POST", "/v1/gray", ICON).status)
        slowest = max(slowest, time.monotonic() - started)
        time.sleep(0.02)
    text = f"Icons got {sorted(statuses)}, the slowest in {1e3 * slowest:.0f} ms"
    return statuses == {200} and slowest < 0.5, text


def hungry_encoders(rig: Rig) -> Finding:
    avif, webp = "/v1/copy?format=avif&subsampling=444", "/v1/copy?format=webp&lossless=true"
    files = {megapixels: photo(rig, megapixels) for megapixels in (16, 4)}
    found = {
        megapixels: at_once(rig, 3, avif, file) | at_once(rig, 3, webp, file)
        for megapixels, file in files.items()
    }
    return found == {16: {413}, 4: {200}}, f"Statuses by megapixels: {found}"


def hungry_overlays(rig: Rig) -> Finding:
    request = form(image=ICON, overlay=photo(rig, 20, progressive=True, subsampling=0))
    return all_served(rig, 6, "/v1/blend?scale=1", *request)


def unread_replies(rig: Rig) -> Finding:
    route = "/v1/pad?right=2952&bottom=2952&format=bmp"
    with contextlib.ExitStack() as clients:
        for _ in range(40):
            clients.enter_context(send_and_ignore(rig, route, ICON))
        time.sleep(1)  # Until their replies fill the budget, they are only a queue.
        passed, text = icons_pass(rig.daemon, 2)
        status = rig.daemon.request("POST", route, ICON).status
    return passed and status == 200, f"{text}; a client that reads its 27 MB got {status}"


def large_plans(rig: Rig) -> Finding:
    ops = f"pad:right=4000:bottom=4000,text:size=1000:text={'%0A'.join(['WWWW'] * 4)}"
    route = f"/v1/pipeline?ops={ops},resize:width=64"
    return all_served(rig, 25, route, ICON)


def bundled_replies(rig: Rig) -> Finding:
    route = "/v1/pad?right=3952&bottom=3952&format=bmp&reply=json"
    return all_served(rig, 6, route, ICON)


def endless_png() -> bytes:
    """One 16-bit pixel with a colour key, and then 16 GB of zeros."""

    def chunk(content: bytes) -> bytes:
        return struct.pack(f">I{len(content)}sI", len(content) - 4, content, zlib.crc32(content))

    deflater = zlib.compressobj(9)
    start, more = (
        deflater.compress(bytes(1 << 20)) + deflater.flush(zlib.Z_FULL_FLUSH) for _ in range(2)
    )
    header = struct.pack(">IIBBBBB", 1, 1, 16, 0, 0, 0, 0)
    chunks = [b"IHDR" + header, b"tRNS\0\1", b"IDAT" + start + more * 16000, b"IEND"]
    return ICON[:8] + b"".join(map(chunk, chunks))


def endless_stream(rig: Rig) -> Finding:
    file, started = endless_png(), time.monotonic()
    reply = rig.daemon.request("POST", "/v1/copy", file)
    seconds = time.monotonic() - started
    return reply.status == 200 and seconds < 1, f"{reply.status} after {seconds:.2f} s"


def late_encoder(rig: Rig) -> Finding:
    file = encode(noise(4300, 3250), "TIFF")
    started = time.monotonic()
    status = rig.daemon.request("POST", "/v1/copy?format=avif&lossless=true", file).status
    seconds_until(lambda: busy_workers(rig) == 0)
    seconds = time.monotonic() - started
    return status == 504 and seconds < 3, f"{status}, and the worker was free after {seconds:.1f} s"


def leaving_clients(rig: Rig) -> Finding:
    frame = noise(700, 700)
    frames = [frame.rotate(90 * turn) for turn in range(1, 10)]
    pages = encode(frame, "TIFF", save_all=True, append_images=frames)
    requests = {
        "/v1/copy?format=webp&quality=90&effort=best": pages,
        "/v1/copy?format=avif&lossless=true": encode(noise(1400, 1400), "TIFF"),
        "/v1/bilateral?sigma_space=16&device=cpu": photo(rig, 2),
    }
    waits = []
    for route, file in requests.items():
        with send_and_ignore(rig, route, file):
            seconds_until(lambda: busy_workers(rig))
            time.sleep(0.3)
            if not busy_workers(rig):
                return False, f"{route} ended before its client left"
        waits.append(seconds_until(lambda: busy_workers(rig) == 0))
    return max(waits) < 1, f"The work stopped within {max(waits):.2f} s"


def icons_beside(rig: Rig, count: int, route: str, file: bytes) -> Finding:
    with contextlib.ExitStack() as clients:
        for _ in range(count):
            clients.enter_context(send_and_ignore(rig, route, file))
        return icons_pass(rig.daemon, 2)


def thin_images(rig: Rig) -> Finding:
    route = "/v1/pipeline?device=cpu&ops=" + ",".join(["dilate:radius=90"] * 30)
    return icons_beside(rig, 3, route, encode(Image.new("RGB", (1, 900_000))))


def waits_for_memory(rig: Rig) -> Finding:
    return icons_beside(rig, 4, "/v1/copy?format=avif&subsampling=444", photo(rig, 4))


def few_descriptors(rig: Rig) -> Finding:
    daemon = rig.daemon
    with contextlib.ExitStack() as clients:
        for _ in range(600):
            clients.enter_context(rig.connect())
        seconds = seconds_until(lambda: daemon.request("GET", "/healthz").status == 200)
    return seconds < 3 and "max_connections" in daemon.log, f"/healthz took {seconds:.1f} s"


def killed_helper(rig: Rig) -> Finding:
    file = encode(noise(3000, 2000), "WEBP", method=0)
    daemon = psutil.Process(rig.daemon.process.pid)
    with ThreadPoolExecutor() as clients:
        reply = clients.submit(rig.daemon.request, "POST", "/v1/resize?width=64", file)
        (helper,) = daemon.children()
        seconds_until(lambda: helper.cpu_times().user > 0.05)
        helper.kill()
        in_time = not reply.done()
    return in_time and reply.result().status == 200, f"Status: {reply.result().status}"


@dataclass
class Drill:
    name: str
    send: Callable[[Rig], Finding]
    host_memory_mib: int = 512
    request_timeout: int = 30
    open_files: int | None = None

    def start_daemon(self, rig: Rig) -> Daemon:
        return rig.start_daemon(
            f"--workers={WORKERS}",
            f"--host-memory={self.host_memory_mib}MiB",
            f"--request-timeout={self.request_timeout}",
            open_files=self.open_files,
        )


DRILLS = [
    Drill("Three photos at once to AVIF 4:4:4, and to lossless WebP", hungry_encoders),
    Drill("Six progressive overlays of 20 MP", hungry_overlays),
    Drill("Forty replies of 27 MB that go unread", unread_replies),
    Drill("25 tiny uploads with a large pad and text", large_plans),
    Drill("Six replies of 48 MB in JSON", bundled_replies),
    Drill("A 1x1 PNG whose stream runs on for 16 MB", endless_stream),
    Drill("14 MP of noise to lossless AVIF, in 2 s", late_encoder, 2048, request_timeout=2),
    Drill("Clients that leave during WebP, AVIF and a filter", leaving_clients),
    Drill("Three 1x900,000 images, dilated thirty times", thin_images),
    Drill("Four jobs, with memory for one", waits_for_memory),
    Drill("600 idle connections, with 512 descriptors", few_descriptors, open_files=512),
    Drill("A helper killed during a decode", killed_helper),
]


def run(rig: Rig) -> None:
    report.table("Budgets", "Drill", "Result", "Resident MiB", "Allowed MiB", "Verdict")
    for drill in DRILLS:
        with rig.attempt(drill.name, 90):
            daemon = drill.start_daemon(rig)
            fixed_mib = DAEMON_MIB + WORKERS * WORKER_MIB + (CUDA_MIB if rig.has_gpu else 0)
            allowed_mib = drill.host_memory_mib + fixed_mib
            with CloseWatch(daemon.process.pid, rig.cards) as watch:
                right, text = drill.send(rig)
            holds = right and watch.peak_host_mib <= allowed_mib
            verdict = "passes" if holds else "FAILS"
            report.row(drill.name, text, watch.peak_host_mib, allowed_mib, verdict)
            if not holds:
                rig.fail(drill.name, text)
    rig.stop_daemon()
