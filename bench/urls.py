"""Images by signed URL: the `webp` workload from a folder and from nginx, and stalled downloads."""

import contextlib
import socket
import tempfile
from dataclasses import replace
from pathlib import Path

from bench import drills, machine, report, throughput, traffic
from bench.rig import Rig, Transport
from bench.workloads import WORKLOADS, fit_path
from tests import nginx
from tests.harness import free_port

WEBP = WORKLOADS["webp"]
FOLDER_TARGET, NGINX_TARGET = 20, 12


def signed(rig: Rig, source: str) -> str:
    assert WEBP.side
    return rig.signed(fit_path(WEBP.side, "webp", source))


def prepare(rig: Rig, name: str, target: float, urls: list[str]) -> throughput.Prepared:
    replies = [rig.daemon.request("GET", url) for url in urls]
    if refused := [reply.body for reply in replies if reply.status != 200]:
        raise RuntimeError(f"{name} gets {refused[0]}")
    pairs = zip(urls, replies, strict=True)
    exchanges = [traffic.Exchange(url, b"", [reply.body], method="GET") for url, reply in pairs]
    scores = throughput.start_scoring(rig, WEBP, exchanges).get()
    return throughput.Prepared(replace(WEBP, name=name, target=target), exchanges, scores)


def run(rig: Rig) -> None:
    """nginx shares the cores with rasterd. The peers have their files in memory."""
    seconds = 60 + rig.limit(2 + 4 * len(rig.options.connections))
    rig.use(Transport.URL)
    with rig.attempt("url", seconds), contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        photos, port = rig.inputs(WEBP.input), free_port()
        root, origin = photos[0].parent, f"http://127.0.0.1:{port}/"
        rig.start_daemon(f"--sources={origin}")
        bases = {"url": ("local:///", FOLDER_TARGET)}
        if nginx.NGINX:
            workers = max(1, machine.CORES // 4)
            stack.enter_context(nginx.running(folder, port, nginx.file_server(port, root), workers))
            bases["url-nginx"] = (origin, NGINX_TARGET)
        else:
            report.paragraph("nginx is not installed, so `url` is timed from a folder only.")

        all_prepared = [
            prepare(rig, name, target, [signed(rig, base + photo.name) for photo in photos])
            for name, (base, target) in bases.items()
        ]
        rival = throughput.fastest_peer(rig, WEBP, all_prepared[0].exchanges)
        throughput.begin_table(rig)
        runs = [
            throughput.measure(rig, prepared, connections, rival)
            for prepared in all_prepared
            for connections in rig.options.connections
        ]
        throughput.report_stages(runs)
        throughput.time_on_few_cores(rig, runs)
    rig.use(Transport.TCP)


def stalled(rig: Rig) -> None:
    """Five hundred downloads stop halfway, and one ordinary client goes on uploading."""
    count = 500

    report.paragraph("## Stalled downloads")
    seconds = 60 + 2 * rig.options.seconds
    rig.use(Transport.URL)
    with rig.attempt("stalled-downloads", seconds), contextlib.ExitStack() as stack:
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        origin = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        rig.start_daemon(f"--sources={origin}", f"--source-timeout={seconds}")
        exchanges = rig.exchanges(drills.THUMB)
        before = drills.median_ms(rig, "stalled-downloads", exchanges)

        photo = exchanges[0].body
        half = (
            b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n" % len(photo) + photo[: len(photo) // 2]
        )
        request = traffic.Exchange(signed(rig, f"{origin}a.jpg"), b"", [], method="GET").message()
        for _ in range(count):
            stack.enter_context(rig.connect(request))
            download = stack.enter_context(listener.accept()[0])
            download.recv(4096)
            download.sendall(half)
        during = drills.median_ms(rig, "stalled-downloads", exchanges)
        held = rig.stats()["memory"]["host"]["used"]
        drills.judge(
            rig,
            "stalled-downloads",
            held >= count * (len(photo) // 2) and during <= 2 * before,
            f"A thumbnail takes {before:.2f} ms, and {during:.2f} ms with {count} downloads held.",
        )
    rig.use(Transport.TCP)
