"""Runs files through /v1/batch. backfill.py and tensors.py are built on it."""

import collections
import http.client
import io
import json
import os
import tarfile
import time
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

URL = os.environ.get("RASTERD_URL", "http://localhost:8417")
HEADERS = {"Authorization": f"Bearer {os.environ.get('RASTERD_TOKEN', 'none')}"}
MOST_FILES, MOST_BYTES = 64, 32 << 20  # Of one request.
REQUESTS_AT_ONCE = 3
RETRIES = 6


class Outcome(NamedTuple):
    path: Path
    result: bytes = b""
    failure: str = ""


class Refused(Exception):
    """The request as a whole has failed, so there is no use in sending more."""


def walk(folder: Path, seen: set[Path]) -> Iterator[Path]:
    """Every file in and under the folder. It follows links, but enters no folder in `seen`.

    A subfolder that may not be read comes in place of its files, to be reported as a failure.
    """
    seen = seen | {folder.resolve()}
    for path in sorted(folder.iterdir()):
        if not (os.path.isdir(path) and os.access(path, os.R_OK | os.X_OK)):
            yield path
        elif path.resolve() not in seen:
            yield from walk(path, seen)


def post(route: str, body: bytes) -> tuple[int, bytes]:
    """Waits and tries again while the daemon is busy or restarting."""
    for attempt in range(RETRIES + 1):
        wait = 0.25 * 2**attempt
        try:
            request = urllib.request.Request(URL + route, body, HEADERS)
            with urllib.request.urlopen(request, timeout=300) as reply:
                return reply.status, reply.read()
        except urllib.error.HTTPError as error:
            if error.code not in (502, 503):
                return error.code, error.read()
            reason, wait = str(error), max(wait, float(error.headers.get("Retry-After", 0)))
        except (OSError, http.client.HTTPException) as error:
            reason = str(error)
        time.sleep(wait if attempt < RETRIES else 0)
    raise Refused(f"{URL}: {reason}")


def pack(files: list[bytes]) -> bytes:
    body = io.BytesIO()
    with tarfile.open(fileobj=body, mode="w") as tar:
        for number, file in enumerate(files):
            member = tarfile.TarInfo(str(number))
            member.size = len(file)
            tar.addfile(member, io.BytesIO(file))
    return body.getvalue()


def unpack(paths: list[Path], reply: bytes) -> list[Outcome]:
    with tarfile.open(fileobj=io.BytesIO(reply)) as tar:
        files = {each.name: file.read() for each in tar if (file := tar.extractfile(each))}
    return [
        Outcome(path, failure="{code}: {detail}".format(**image["error"]))
        if "error" in image
        else Outcome(path, files[image["outputs"][0]["file"]])
        for path, image in zip(paths, json.loads(files["meta.json"])["images"], strict=True)
    ]


def send(route: str, files: dict[Path, bytes]) -> list[Outcome]:
    """A batch that is too large for the daemon's settings goes again in two halves."""
    paths = list(files)
    status, reply = post(route, pack(list(files.values())))
    if status == 200:
        return unpack(paths, reply)
    if status != 413:
        raise Refused(f"{status}: {reply.decode(errors='replace')}")
    if len(paths) == 1:
        return [Outcome(paths[0], failure=reply.decode(errors="replace").strip())]
    halves = paths[: len(paths) // 2], paths[len(paths) // 2 :]
    return [each for half in halves for each in send(route, {path: files[path] for path in half})]


def read_and_send(route: str, paths: list[Path]) -> list[Outcome]:
    files, outcomes = {}, {}
    for path in paths:
        try:
            if path.is_dir():
                raise OSError("it is a folder that may not be read")
            if not path.is_file():
                raise OSError("it is not a regular file")
            files[path] = path.read_bytes()
        except OSError as error:
            outcomes[path] = Outcome(path, failure=str(error))
    outcomes |= {outcome.path: outcome for outcome in (send(route, files) if files else [])}
    return [outcomes[path] for path in paths]


def groups(paths: Iterable[Path]) -> Iterator[list[Path]]:
    group: list[Path] = []
    total = 0
    for path in paths:
        size = path.stat().st_size if os.path.isfile(path) else 0
        if group and (len(group) == MOST_FILES or total + size > MOST_BYTES):
            yield group
            group, total = [], 0
        group.append(path)
        total += size
    if group:
        yield group


def process(paths: Iterable[Path], parameters: dict[str, str]) -> Iterator[Outcome]:
    """Each file's outcome, in order. The next requests are under way meanwhile."""
    route = "/v1/batch?" + urllib.parse.urlencode(parameters)
    pending: collections.deque[Future[list[Outcome]]] = collections.deque()
    with ThreadPoolExecutor(REQUESTS_AT_ONCE) as threads:
        for group in groups(paths):
            pending.append(threads.submit(read_and_send, route, group))
            if len(pending) == REQUESTS_AT_ONCE:
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()
