"""Runs the workloads against rasterd and its peers, and prints Markdown tables."""

import argparse
import sys
from collections.abc import Callable, Collection

from bench import cuda, latency, machine, mix, peers, report, rig, throughput, torch_peer
from bench.workloads import WORKLOADS

PARTS = {
    "throughput": throughput.run,
    "latency": latency.run,
    "mix": mix.run,
    "torchvision": torch_peer.run,
    "experiments": cuda.run_experiments,
    "nvjpeg": cuda.run_nvjpeg,
}


def some_of(names: Collection[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        chosen = text.split(",")
        if not set(chosen) <= set(names):
            raise argparse.ArgumentTypeError(f"choose from {','.join(names)}")
        return chosen

    return parse


def counts(text: str) -> list[int]:
    return [int(count) for count in text.split(",")]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("scripts/bench", description=__doc__)
    rig.add_options(parser)
    add = parser.add_argument
    add("--parts", type=some_of(PARTS), help=f"of {', '.join(PARTS)} (default: all but mix)")
    add("--workloads", type=some_of(WORKLOADS), default=WORKLOADS, help=", ".join(WORKLOADS))
    add("--no-peers", action="store_true", help="time rasterd alone; quality is still checked")
    add("--seconds", type=float, default=2, help="for a workload; a peer gets half (default: 2)")
    add("--mix-seconds", type=float, default=60, help="(default: 60)")
    add(
        "--connections",
        type=counts,
        default=str(4 * machine.CORES),
        help="one count, or several with commas (default: %(default)s)",
    )
    options = parser.parse_args()
    if not options.parts:
        every_part = [part for part in PARTS if part != "mix"]
        options.parts = ["throughput", "latency"] if options.no_peers else every_part
    return options


def main() -> int:
    options = parse_options()
    with rig.Rig(options, (WORKLOADS[name] for name in options.workloads)) as bench:
        bench.prepare()
        settings = " ".join(options.rasterd) or "default settings"
        print(f"# rasterd with {settings}, on {len(bench.photos)} photos")
        report.paragraph(
            f"{machine.describe(bench.cards)}. rasterd is timed over HTTP, with its clients on the"
            f" same cores and every reply checked. The peers ({peers.versions()}) run as a process"
            " on each core, without HTTP, which favours them."
        )
        for part in options.parts:
            PARTS[part](bench)
        return bench.finish()


if __name__ == "__main__":
    sys.exit(main())
