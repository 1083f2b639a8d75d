"""The daemon in trouble: too much load, stalled clients, damaged files and oversized input."""

import contextlib
import json
import random
import statistics
import time
import urllib.parse

import numpy as np

from bench import heic, report, traffic
from bench.machine import MIB
from bench.rig import Rig
from bench.throughput import WARM_UP
from bench.workloads import WORKLOADS

THUMB = WORKLOADS["thumb"]


def judge(rig: Rig, name: str, holds: bool, figures: str) -> None:
    report.paragraph(f"{figures} The drill {'passes' if holds else 'FAILS'}.")
    if not holds:
        rig.fail(name, figures)


def overload(rig: Rig) -> None:
    """One worker and a short queue, offered ten times what they can do."""
    budget_mib, end = 256, WARM_UP + 2 * rig.options.seconds
    report.paragraph("## Overload")
    with rig.attempt("overload", 60 + 2 * end):
        rig.start_daemon("--workers=1", "--queue-size=8", f"--host-memory={budget_mib}MiB")
        exchanges = rig.exchanges(THUMB)
        with rig.watch() as calm:
            peak = rig.send(exchanges, connections=4, seconds=end).rate(WARM_UP, end)
        with rig.watch() as flooded:
            outcome = rig.send(exchanges, connections=128, rate=10 * peak, seconds=end)
        charged_mib = rig.peak_charged_mib()
        rig.check("overload", outcome, "refused")

        offered, kept = len(outcome.requests) / end / peak, outcome.rate(WARM_UP, end) / peak
        grown_mib = flooded.peak_host_mib - calm.peak_host_mib
        judge(
            rig,
            "overload",
            offered > 9 and kept >= 0.9 and max(charged_mib, grown_mib) <= budget_mib,
            f"Offered {offered:.1f} times its peak of {peak:,.0f} requests/s, the daemon kept"
            f" {kept:.0%} of that rate, and gave {outcome.verdicts()['refused']:,} requests a 503."
            f" It charged at most {charged_mib:.0f} MiB of its {budget_mib}; resident memory grew"
            f" by {grown_mib:.0f} MiB, to {flooded.peak_host_mib:.0f}.",
        )
    rig.stop_daemon()


def median_ms(rig: Rig, name: str, exchanges: list[traffic.Exchange]) -> float:
    return statistics.median(rig.one_clients_ms(name, exchanges, rig.options.seconds))


def stalled(rig: Rig) -> None:
    """Five hundred uploads stop halfway, and one ordinary client goes on."""
    count = 500

    report.paragraph("## Stalled uploads")
    with rig.attempt("stalled", 60 + 2 * rig.options.seconds), contextlib.ExitStack() as sockets:
        exchanges = rig.exchanges(THUMB)
        before = median_ms(rig, "stalled", exchanges)
        message = exchanges[0].message()
        for _ in range(count):
            sockets.enter_context(rig.connect(message[: len(message) // 2]))
        during = median_ms(rig, "stalled", exchanges)
        held = rig.stats()["connections"]
        judge(
            rig,
            "stalled",
            held >= count and during <= 2 * before,
            f"A thumbnail takes {before:.2f} ms, and {during:.2f} ms with {count} uploads stalled.",
        )


def crowded(rig: Rig) -> None:
    """Eight clients want JPEG thumbnails, while 32 keep the daemon full with large WebP files."""
    most_ms, end = 4, WARM_UP + rig.options.seconds

    def thumbnail_ms() -> list[float]:
        outcome = rig.send(thumbnails, connections=8, seconds=end)
        rig.check("crowded", outcome)
        return report.percentiles(outcome.latencies_ms(WARM_UP, end))

    report.paragraph("## Thumbnails in a crowd")
    with rig.attempt("crowded", 60 + 2 * end):
        thumbnails, large = rig.exchanges(THUMB), rig.exchanges(WORKLOADS["phone-webp"])
        alone, _ = thumbnail_ms()
        with traffic.Traffic(rig.daemon.port, large, connections=32, seconds=end + 30) as crowd:
            median, p99 = thumbnail_ms()
            outcome = crowd.stop()
        rig.check("crowded", outcome)
        report.paragraph(
            f"A thumbnail takes a median of {alone:.2f} ms alone, and {median:.2f} ms (p99"
            f" {p99:.2f}) beside {outcome.steady_rate(32):,.0f} `phone-webp` requests/s: target"
            f" {report.verdict(f'{most_ms} ms', median <= most_ms)}."
        )


def damaged_copies(file: bytes) -> list[bytes]:
    """Cut off, with noise in its middle, and with noise in its header."""
    noise, middle = random.Random(1).randbytes(500), len(file) // 2
    return [
        file[: len(file) * 6 // 10],
        file[:middle] + noise + file[middle + len(noise) :],
        file[:20] + noise + file[20 + len(noise) :],
    ]


def soak_mixture(rig: Rig) -> list[traffic.Exchange]:
    """One request in twenty is damaged. Whatever such a file gets once, it must always get."""
    heic_photos = heic.photos(rig)
    kinds = ["medium", "large", "png", "progressive"]
    damaged = [
        traffic.record(rig.daemon, THUMB.route, [copy])
        for file in [path.read_bytes() for kind in kinds for path in rig.inputs(kind)] + heic_photos
        for copy in damaged_copies(file)
    ]
    if any(exchange.status >= 500 for exchange in damaged):
        raise RuntimeError("a damaged file gets a server error")
    sound = rig.mixture()
    sound += [rig.record(heic.ROUTE, [photo]).weighted(sound[0].weight) for photo in heic_photos]
    weight = max(1, round(sum(exchange.weight for exchange in sound) / len(damaged)))
    return [exchange.weighted(19 * exchange.weight) for exchange in sound] + [
        exchange.weighted(weight) for exchange in damaged
    ]


def soak(rig: Rig) -> None:
    """Memory counts as level if its peak in the second half is within 10% of the first half's."""
    requests, seconds = rig.options.soak_requests, rig.options.soak_seconds
    with rig.attempt("soak", 90 + seconds):
        exchanges, connections = soak_mixture(rig), rig.options.connections[-1]
        with rig.watch() as watch:
            outcome = rig.send(
                exchanges, connections=connections, requests=requests, seconds=seconds
            )
        rig.check("soak", outcome)

        if len(watch.samples) < 10:
            raise RuntimeError("the soak was too short to judge; raise --soak-requests")
        samples = np.array([(sample.host_mib, sample.gpu_mib) for sample in watch.samples])
        peaks = np.array([part.max(axis=0) for part in np.array_split(samples, 10)])
        report.table("Soak: peak MiB in each tenth of the run", "Memory", *map(str, range(1, 11)))
        report.row("Host", *peaks[:, 0])
        report.row("GPU", *peaks[:, 1])
        level = bool(np.all(peaks[5:].max(axis=0) <= 1.1 * peaks[:5].max(axis=0)))
        right = outcome.verdicts()["right"]
        sent = len(outcome.requests)
        text = f"{right:,} of {sent:,} requests had their right reply, in {outcome.seconds:.0f} s."
        if sent < requests:
            text += f" --soak-seconds ran out before all {requests:,} were sent."
        judge(rig, "soak", level and right == requests, text)


def oversized_requests(photo: bytes) -> dict[str, tuple[str, bytes, dict[str, str]]]:
    """A route, a body and headers that go past each limit."""
    frame_header = photo.index(b"\xff\xc0\x00\x11") + 5
    huge = photo[:frame_header] + b"\xf0\x00\xf0\x00" + photo[frame_header + 4 :]
    announced = {"Content-Length": str(129 * MIB), "Expect": "100-continue"}
    outputs = json.dumps({"outputs": [{"name": str(i), "ops": []} for i in range(33)]})
    slow_steps = ",".join(["resize:width=8000:enlarge=true", *["bilateral:diameter=97"] * 31])
    return {
        "A body of 129 MiB": ("/v1/copy", b"", announced),
        "A header that claims 3,775 MP": ("/v1/copy", huge, {}),
        "A result of 600 MP": ("/v1/resize?width=30000&enlarge=true", photo, {}),
        "33 operations": ("/v1/pipeline?ops=" + ",".join(["invert"] * 33), photo, {}),
        "33 outputs": ("/v1/pipeline?spec=" + urllib.parse.quote(outputs), photo, {}),
        "Work that cannot end in time": (f"/v1/pipeline?ops={slow_steps}", photo, {}),
    }


def limits(rig: Rig) -> None:
    """Under a cap on memory and time, what is too large is refused, and the rest scales."""

    def timed(route: str, body: bytes, headers: dict[str, str]) -> tuple[int, float]:
        started = time.monotonic()
        status = rig.daemon.request("POST", route, body, headers).status
        return status, 1e3 * (time.monotonic() - started)

    def blur_ms(file: bytes) -> float:
        exchange = rig.record(WORKLOADS["blur"].route, [file])
        outcome = rig.send([exchange], connections=1, requests=5, seconds=30)
        return min(outcome.latencies_ms())

    report.table("Limits", "Request", "Status", "ms")
    with rig.attempt("limits", 90):
        rig.start_daemon("--host-memory=1GiB", "--request-timeout=5")
        photo = rig.inputs("medium")[0].read_bytes()
        refusals = {name: timed(*request) for name, request in oversized_requests(photo).items()}
        for name, refusal in refusals.items():
            report.row(name, *refusal)
        usual, large = blur_ms(photo), blur_ms(rig.start_making_one("tenfold").get().read_bytes())
        judge(
            rig,
            "limits",
            all(400 <= status < 500 and ms < 100 for status, ms in refusals.values())
            and large < 15 * usual,
            f"Blurring 2.5 MP takes {usual:.1f} ms, and 25 MP {large / usual:.1f} times as long.",
        )
    rig.stop_daemon()
