#!/usr/bin/env python3
"""Usage: backfill.py FROM TO. Writes TO/PATH.webp for each file FROM/PATH that has none yet."""

import sys
from pathlib import Path

from batch_client import Refused, process, walk

PARAMETERS = {"ops": "resize:width=512:height=512", "format": "webp"}


def save(path: Path, content: bytes) -> None:
    """A file gets its name only once it is whole, so a run that is cut off can be resumed."""
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_name(".backfill-unfinished")
    unfinished.write_bytes(content)
    unfinished.replace(path)


def backfill(source: Path, target: Path) -> int:
    """Returns how many files failed."""

    def result_of(path: Path) -> Path:
        return target / f"{path.relative_to(source)}.{PARAMETERS['format']}"

    paths = list(walk(source, {target.resolve()}))
    missing = [path for path in paths if not result_of(path).exists()]
    failed = 0
    for count, outcome in enumerate(process(missing, PARAMETERS), 1):
        if outcome.failure:
            failed += 1
            print(f"{str(outcome.path)!r}: {outcome.failure}", file=sys.stderr)
        else:
            save(result_of(outcome.path), outcome.result)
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
