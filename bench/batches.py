"""Tensors beside torchvision, batches beside Pillow, and a large batch among single requests."""

import importlib.util
import io
import itertools
import multiprocessing
import statistics
import time
import urllib.parse
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from bench import drills, machine, report, throughput, torch_peer, traffic
from bench.machine import MIB
from bench.rig import Rig
from bench.workloads import WORKLOADS
from tests.batches import CLASSIFIER, classifier_by_pillow, classifier_levels, tar_of, untar
from tests.harness import Reply

TENSOR_TARGET, BATCH_TARGET = 8, 20
MOST_LEVELS = 2  # By which a tensor may differ from torchvision's.
BATCH_SIZE, STACK_SIZE = 64, 16
COLUMNS = [*throughput.CONTEST_COLUMNS, "Host MiB", "Cores busy", "GPU busy"]


def tar_of_turns(paths: list[Path], count: int) -> bytes:
    turns = itertools.islice(itertools.cycle(paths), count)
    return bytes(tar_of({f"{number}": path.read_bytes() for number, path in enumerate(turns)}))


def measure(
    rig: Rig,
    name: str,
    exchanges: list[traffic.Exchange],
    images: int,
    rival: throughput.Rival | None,
    target: float | None,
) -> throughput.Run:
    """Times requests of so many images each, and prints their row."""
    connections = rig.options.connections[-1] if images == 1 else machine.CORES
    result = throughput.contest(rig, throughput.Load(name, exchanges, connections, images), rival)
    watch = result.run.watch
    report.row(
        *result.cells(target if rig.has_gpu else None),
        *(f"{watch.peak_host_mib:,.0f}", f"{watch.cores_busy:.1f}", result.run.gpu_busy),
    )
    return result.run


def tensors(rig: Rig) -> None:
    """Without torchvision there is no peer, and its Pillow calls are the reference."""
    has_torch = bool(importlib.util.find_spec("torchvision"))
    timed = has_torch and bool(rig.cards.handles) and not rig.options.no_peers
    query = urllib.parse.urlencode(CLASSIFIER)
    report.table("Tensors: normalised, 3x224x224, float16", *COLUMNS)
    runs = []
    with (
        rig.attempt("tensor", 60 + rig.limit(8)),
        multiprocessing.get_context("spawn").Pool(1) as torch,
    ):
        worst = 0.0
        for kind in ["small", "medium"]:
            paths = rig.inputs(kind)
            singles = [rig.record(f"/v1/pipeline?{query}", [path.read_bytes()]) for path in paths]
            ours = np.stack([np.load(io.BytesIO(single.expected[0])) for single in singles])
            if has_torch:
                expected = classifier_levels(torch.apply(torch_peer.classifier_on_cpu, (paths,)))
            else:
                expected = np.stack([classifier_by_pillow(Image.open(path)) for path in paths])
            worst = max(worst, np.abs(classifier_levels(ours).round() - expected.round()).max())

            rate = partial(torch.apply, torch_peer.classifier_rate, (paths, rig.options.seconds))
            rival = throughput.Rival("torchvision", rate) if timed else None
            stack = rig.record(f"/v1/batch?stack=true&{query}", [tar_of_turns(paths, STACK_SIZE)])
            runs += [
                measure(rig, f"tensor, {kind}", singles, 1, rival, TENSOR_TARGET),
                measure(rig, f"tensor, {kind}, stacked", [stack], STACK_SIZE, rival, TENSOR_TARGET),
            ]

        reference = "torchvision's transforms on the CPU" if has_torch else "Pillow"
        report.paragraph(
            f"The values differ from those of {reference} by at most {worst:g} of 255."
        )
        if worst > MOST_LEVELS:
            rig.fail("tensor", f"the values are not within {MOST_LEVELS} levels")
    throughput.time_on_few_cores(rig, runs)


def batch(rig: Rig) -> None:
    """Each result must equal that of `small`, whose quality the part `throughput` scores."""
    small = WORKLOADS["small"]
    route = f"/v1/batch?ops=resize:width={small.side}:height={small.side}&format=jpeg"
    report.table(f"Batches of {BATCH_SIZE}", *COLUMNS)
    runs = []
    with rig.attempt("batch", rig.limit(5)):
        singles = rig.exchanges(small)
        exchange = rig.record(route, [tar_of_turns(rig.inputs(small.input), BATCH_SIZE)])
        alone = itertools.islice(itertools.cycle(singles), BATCH_SIZE)
        if exchange.expected != [single.expected[0] for single in alone]:
            rig.fail("batch", "a result is not what its image gets alone")

        by_pillow = replace(small, peers={"Pillow": small.peers["Pillow"]})
        rival = throughput.fastest_peer(rig, by_pillow, singles)
        runs.append(measure(rig, "small", singles, 1, rival, small.target))
        runs.append(measure(rig, "batch", [exchange], BATCH_SIZE, rival, BATCH_TARGET))
    throughput.time_on_few_cores(rig, runs)


def mixed_files(rig: Rig, count: int) -> list[bytes]:
    """Mostly small JPEGs, so that they fit in one body. One in twenty is damaged."""
    others = ["medium", "progressive", "icon", "png-256", "webp-64", "gif-64", "tiff-64", "avif-64"]
    making = [rig.start_making_one(kind) for kind in others]
    small = [path.read_bytes() for path in rig.inputs("small")]
    sound = [each.get().read_bytes() for each in making] + list(
        itertools.islice(itertools.cycle(small), 24)
    )
    damaged = [copy for file in sound[:2] + sound[3:4] for copy in drills.damaged_copies(file)]
    return [damaged[i // 20 % len(damaged)] if i % 20 == 0 else sound[i % 31] for i in range(count)]


def mixed(rig: Rig) -> None:
    """A batch of 1,024 runs again and again, while one client asks for thumbnails."""
    budget_mib, query = 1024, "ops=resize:width=224:height=224"
    report.paragraph("## A large batch of mixed files")
    with rig.attempt("mixed-batch", 120 + 3 * rig.options.seconds):
        files = mixed_files(rig, 1024)
        body = tar_of({f"{number}": file for number, file in enumerate(files)})
        daemon = rig.start_daemon(f"--host-memory={budget_mib}MiB", "--max-body-bytes=192MiB")
        alone = {file: daemon.request("POST", f"/v1/pipeline?{query}", file) for file in set(files)}
        thumbnails = rig.exchanges(drills.THUMB)
        with rig.watch() as calm:
            before = rig.send(thumbnails, connections=1, seconds=rig.options.seconds / 2)

        replies: list[Reply] = []
        limit = 60 + rig.options.seconds
        with (
            rig.watch() as busy,
            traffic.Traffic(daemon.port, thumbnails, connections=1, seconds=limit) as load,
        ):
            started = time.monotonic()
            while time.monotonic() < started + rig.options.seconds and len(replies) < 20:
                replies.append(daemon.request("POST", f"/v1/batch?{query}", body))
            batch_ms = 1e3 * (time.monotonic() - started) / len(replies)
            during = load.stop()
        charged_mib = rig.peak_charged_mib()
        rig.check("mixed-batch", during)

        right = 0
        for images, results in map(untar, replies):
            for image, file in zip(images, files, strict=True):
                if alone[file].status == 200:
                    right += (
                        "outputs" in image
                        and results[image["outputs"][0]["file"]] == alone[file].body
                    )
                else:
                    right += image.get("error", {}).get("code") == alone[file].json["code"]
        grown_mib = busy.peak_host_mib - calm.peak_host_mib
        p50, p99 = report.percentiles(during.latencies_ms())
        usual, slowest = statistics.median(before.latencies_ms()), max(during.latencies_ms())
        drills.judge(
            rig,
            "mixed-batch",
            right == len(files) * len(replies)
            and max(charged_mib, grown_mib) <= budget_mib
            and slowest < batch_ms / 2,
            f"In {len(replies)} batches of {len(body) / MIB:.0f} MiB and {batch_ms:,.0f} ms each,"
            f" {right:,} of {len(files) * len(replies):,} files got what they get alone. The daemon"
            f" charged at most {charged_mib:.0f} MiB of its {budget_mib}, and resident memory"
            f" grew by {grown_mib:.0f}. A thumbnail takes {usual:.2f} ms,"
            f" and meanwhile {p50:.2f} ms (p99 {p99:.1f}, slowest {slowest:.1f}).",
        )
    rig.stop_daemon()
