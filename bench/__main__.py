"""Runs the workloads against rasterd and its peers, and prints Markdown tables."""

import argparse
import shlex
import sys
from collections.abc import Callable, Collection
from pathlib import Path

from bench import (
    batches,
    budgets,
    chart,
    compression,
    cuda,
    drills,
    effort,
    heic,
    latency,
    machine,
    mix,
    nvimgcodec_peer,
    peers,
    report,
    survey,
    throughput,
    torch_peer,
    urls,
)
from bench.rig import Rig
from bench.workloads import WORKLOADS

USUAL_PARTS = {
    "throughput": throughput.run,
    "latency": latency.run,
    "torchvision": torch_peer.run,
    "experiments": cuda.run_experiments,
    "nvjpeg": cuda.run_nvjpeg,
    "nvimgcodec": nvimgcodec_peer.run,
}
PARTS = USUAL_PARTS | {
    "mix": mix.run,
    "survey": survey.run,
    "heic": heic.run,
    "url": urls.run,
    "compression": compression.run,
    "effort": effort.run,
    "crowded": drills.crowded,
    "tensor": batches.tensors,
    "batch": batches.batch,
    "mixed-batch": batches.mixed,
    "overload": drills.overload,
    "stalled": drills.stalled,
    "stalled-downloads": urls.stalled,
    "limits": drills.limits,
    "budgets": budgets.run,
    "soak": drills.soak,
}


def some_of(names: Collection[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        chosen = text.split(",")
        if not set(chosen) <= set(names):
            raise argparse.ArgumentTypeError(f"choose from {','.join(names)}")
        return chosen

    return parse


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("give 1 or more")
    return int(text)


def counts(text: str) -> list[int]:
    return [positive(count) for count in text.split(",")]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("scripts/bench", description=__doc__)
    parser.add_argument("photos", type=Path, help="a folder of camera JPEGs")
    parser.add_argument("--no-peers", action="store_true", help="time rasterd alone")

    def add(name: str, parse: Callable[[str], object], default: str | None, help: str) -> None:
        help += " (default: %(default)s)" if default else ""
        parser.add_argument(name, type=parse, default=default, help=help)

    add("--parts", some_of(PARTS), None, f"some of {', '.join(PARTS)} (default: those before mix)")
    add("--workloads", some_of(WORKLOADS), ",".join(WORKLOADS), "some of them")
    add("--seconds", float, "2", "of one run of a workload, and of its fastest peer")
    add("--runs", positive, "3", "taken in turns, of which the median is reported")
    add("--connections", counts, str(4 * machine.CORES), "one count, or several with commas")
    add("--threads", int, str(max(1, machine.CORES // 4)), "of the load generator")
    add("--cores", int, None, "holds the daemon to this many cores")
    add("--few-cores", int, "4", "times the workloads again on this many cores, unless it is 0")
    add("--rasterd", shlex.split, "", "its options, as in --rasterd='--device gpu --workers 24'")
    add("--chart", Path, None, "an SVG file to draw the headline multiples in")
    add("--cells", str, "", "a regular expression that picks cells of survey and compression")
    add("--survey-seconds", float, "600", "the run's age at which the survey stops measuring again")
    add("--mix-seconds", float, "60", "the length of the mix")
    add("--soak-requests", int, "200000", "the length of the soak")
    add("--soak-seconds", float, "480", "the soak's time limit")
    options = parser.parse_args()
    if not options.parts:
        options.parts = ["throughput", "latency"] if options.no_peers else USUAL_PARTS
    return options


def main() -> int:
    options = parse_options()
    with Rig(options) as rig:
        rig.prepare()
        settings = " ".join(options.rasterd) or "default settings"
        settings += f", held to {options.cores} cores" if options.cores else ""
        report.line(f"# rasterd with {settings}, on {len(rig.photos)} photos")
        report.paragraph(
            f"{machine.describe(rig.cards)}. rasterd is timed over HTTP, with its clients on the"
            f" same cores and every reply checked. The peers ({peers.versions()}) run as a process"
            " on each core, without HTTP, which favours them. Runs of each side, taken in"
            f" turns: {options.runs}. A multiple is their median, with the range in brackets."
        )
        for part in options.parts:
            PARTS[part](rig)
        if options.chart:
            with rig.attempt("chart", 10):
                svg = chart.draw("\n".join(report.printed), machine.describe(rig.cards))
                options.chart.write_bytes(svg.encode())
        return rig.finish()


if __name__ == "__main__":
    sys.exit(main())
