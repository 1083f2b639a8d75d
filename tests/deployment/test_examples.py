"""Each example runs against the real daemon, behind a front that refuses the first request."""

import http.server
import os
import subprocess
import sys

import pytest
from harness import ROOT, Daemon, encode, needs_program, scene
from PIL import Image
from wire import serving

TOKEN = "a-token-for-the-examples"
PHOTO = encode(scene(2000, 1000), "JPEG")

THUMBNAIL = pytest.param(["sh", "thumbnail.sh"], id="curl", marks=needs_program("curl"))
PYTHON = pytest.param([sys.executable, "sizes.py"], id="python")
NODE = pytest.param(["node", "sizes.mjs"], id="node", marks=needs_program("node"))
FOLDER = pytest.param(["bash", "folder.sh"], id="folder")


@pytest.fixture(scope="module")
def guarded_daemon(tmp_path_factory):
    tokens = tmp_path_factory.mktemp("examples") / "tokens"
    tokens.write_text(TOKEN)
    with Daemon("cpu", "--token-file", tokens) as daemon:
        yield daemon


@pytest.fixture
def run(guarded_daemon):
    refusals = []

    class Front(http.server.BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            if refusals:
                reply = guarded_daemon.request("POST", self.path, body, dict(self.headers))
                self.reply(reply.status, reply.body, "Content-Type", reply.headers["Content-Type"])
            else:
                refusals.append(self.path)
                self.reply(503, b"{}", "Retry-After", "0")

        def reply(self, status, body, *header):
            self.send_response(status)
            self.send_header(*header)
            self.send_header("Content-Length", len(body))
            self.end_headers()
            self.wfile.write(body)

    def run_example(command, *arguments):
        url = f"http://127.0.0.1:{front.server_port}"
        return subprocess.run(
            [*command, *arguments],
            cwd=ROOT / "examples",
            env=os.environ | {"RASTERD_URL": url, "RASTERD_TOKEN": TOKEN},
            capture_output=True,
            text=True,
            timeout=60,
        )

    with serving(http.server.ThreadingHTTPServer(("127.0.0.1", 0), Front)) as front:
        yield run_example


def pictures(paths):
    images = {path.name: Image.open(path) for path in paths}
    return {name: (image.format, image.size) for name, image in images.items()}


@pytest.mark.parametrize("command", [THUMBNAIL])
def test_one_file(run, tmp_path, command):
    (tmp_path / "my photo").write_bytes(PHOTO)
    assert run(command, tmp_path / "my photo", tmp_path / "out.jpg").returncode == 0
    assert pictures(tmp_path.glob("out*")) == {"out.jpg": ("JPEG", (512, 256))}


@pytest.mark.parametrize("command", [PYTHON, NODE])
def test_several_sizes(run, tmp_path, command):
    (tmp_path / "my photo").write_bytes(PHOTO)
    result = run(command, tmp_path / "my photo", tmp_path / "out")
    assert result.returncode == 0, result.stderr
    assert pictures((tmp_path / "out").glob("*[gp]")) == {
        "large.jpg": ("JPEG", (1600, 800)),
        "icon.webp": ("WEBP", (128, 128)),
    }


@pytest.mark.parametrize("command", [THUMBNAIL, PYTHON, NODE, FOLDER])
def test_without_arguments_it_says_how_it_is_used(run, command):
    result = run(command)
    assert result.returncode != 0
    assert f"Usage: {command[1]} " in result.stderr


@pytest.mark.parametrize("command", [THUMBNAIL, PYTHON, NODE])
def test_an_error_is_shown_and_leaves_no_file(run, tmp_path, command):
    (tmp_path / "notes").write_bytes(b"not a picture")
    result = run(command, tmp_path / "notes", tmp_path / "out")
    assert result.returncode != 0
    assert "unsupported_format" in result.stderr
    assert not list(tmp_path.glob("out*"))


@needs_program("curl")
def test_a_folder_with_odd_names_and_a_stray_file(run, tmp_path):
    names = ["a.jpg", "a.jpeg", 'say "hi" \\ [1] {x,y} #1.jpg', "-é\n.jpg"]
    for name in names:
        (tmp_path / name).write_bytes(PHOTO)
    (tmp_path / "notes.txt").write_text("not a picture")
    result = run(["bash", "folder.sh"], tmp_path, tmp_path / "out")
    assert pictures((tmp_path / "out").iterdir()) == {
        f"{name}.webp": ("WEBP", (512, 256)) for name in names
    }
    assert result.returncode != 0
    assert f"Not made: {tmp_path}/out/notes.txt.webp" in result.stdout
