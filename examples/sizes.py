#!/usr/bin/env python3
"""Usage: sizes.py IMAGE FOLDER. Makes a site's sizes of a picture from one upload."""

import io
import json
import os
import sys
import tarfile
import time
import urllib.error
import urllib.parse
import urllib.request
from pathlib import Path

URL = os.environ.get("RASTERD_URL", "http://localhost:8417")
HEADERS = {"Authorization": f"Bearer {os.environ.get('RASTERD_TOKEN', 'none')}"}

ICON = {"op": "resize", "width": 128, "height": 128, "fit": "cover"}
SPEC = {
    "outputs": [
        {"name": "large", "ops": [{"op": "resize", "width": 1600}], "format": "jpeg"},
        {"name": "icon", "ops": [ICON], "format": "webp"},
    ]
}


def post(route: str, image: bytes, retries: int = 5) -> bytes:
    """A 503 means that the daemon is busy or restarting, and says how long to wait."""
    try:
        with urllib.request.urlopen(urllib.request.Request(URL + route, image, HEADERS)) as reply:
            return bytes(reply.read())
    except urllib.error.HTTPError as error:
        if error.code != 503 or retries == 0:
            sys.exit(f"{error.code}: {error.read().decode()}")
        time.sleep(int(error.headers.get("Retry-After", 1)))
    return post(route, image, retries - 1)


def main(image: Path, folder: Path) -> None:
    query = urllib.parse.urlencode({"reply": "tar", "spec": json.dumps(SPEC)})
    archive = post(f"/v1/pipeline?{query}", image.read_bytes())
    folder.mkdir(parents=True, exist_ok=True)
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        for member in tar:
            if file := tar.extractfile(member):
                (folder / Path(member.name).name).write_bytes(file.read())


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]))
