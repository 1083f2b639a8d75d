#!/usr/bin/env python3
"""Usage: backfill.py FROM TO. Writes TO/PATH.webp for each file FROM/PATH that has none yet."""

import os
import sys
from pathlib import Path

from batch_client import Refused, process, walk

PARAMETERS = {"ops": "resize:width=512:height=512", "format": "webp"}


def save(path: Path, content: bytes) -> str:
    """Returns why it failed, or nothing.

    A file gets its name only once it is whole, so a run that is cut off can be resumed.
    """
    unfinished = path.with_name(f".backfill-unfinished-{os.getpid()}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            unfinished.write_bytes(content)
            unfinished.replace(path)
        finally:
            unfinished.unlink(missing_ok=True)
    except OSError as error:
        return f"its result cannot be saved: {error.strerror}"
    return ""


def backfill(source: Path, target: Path) -> int:
    """Returns how many files failed."""

    def result_of(path: Path) -> Path:
        return target / f"{path.relative_to(source)}.{PARAMETERS['format']}"

    paths = list(walk(source, {target.resolve()}))
    missing = [path for path in paths if not os.path.isfile(result_of(path))]
    failed = 0
    for count, outcome in enumerate(process(missing, PARAMETERS), 1):
        if failure := outcome.failure or save(result_of(outcome.path), outcome.result):
            failed += 1
            print(f"{str(outcome.path)!r}: {failure}", file=sys.stderr)
        if count % 100 == 0:
            print(
                f"{count} of {len(missing)}", end="\r" if sys.stdout.isatty() else "\n", flush=True
            )
    print(f"{len(missing) - failed} made, {failed} failed, {len(paths) - len(missing)} done before")
    return failed


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    source, target = map(Path, sys.argv[1:])
    if source.resolve() == target.resolve():
        sys.exit("FROM and TO must differ, or the next run would take the results as its input")
    try:
        sys.exit(backfill(source, target) > 0)
    except (OSError, Refused) as error:
        sys.exit(str(error))
