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
BACKFILL = pytest.param([sys.executable, "backfill.py"], id="backfill")
TENSORS = pytest.param([sys.executable, "tensors.py"], id="tensors")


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
            env=os.environ
            | {"PYTHONDONTWRITEBYTECODE": "1", "RASTERD_URL": url, "RASTERD_TOKEN": TOKEN},
            capture_output=True,
            text=True,
            timeout=300,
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


@pytest.mark.parametrize("command", [THUMBNAIL, PYTHON, NODE, BACKFILL, TENSORS])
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


def test_a_backfill_walks_subfolders_explains_failures_and_resumes(run, tmp_path):
    names = ["a.jpg", "a.jpeg", 'sub/say "hi" \\ [1].jpg', "sub/deep/-é\n.jpg"]
    (tmp_path / "sub/deep").mkdir(parents=True)
    for name in names:
        (tmp_path / name).write_bytes(PHOTO)
    (tmp_path / "sub/notes.txt").write_text("not a picture")
    (tmp_path / "sub/loop").symlink_to(tmp_path)
    (tmp_path / "gone.jpg").symlink_to("nowhere")

    result = run(BACKFILL.values[0], tmp_path, tmp_path / "out")
    assert result.returncode == 1
    assert "4 made, 2 failed, 0 done before" in result.stdout
    assert "notes.txt': unsupported_format" in result.stderr
    assert "gone.jpg': it is not a regular file" in result.stderr
    assert [Image.open(tmp_path / f"out/{name}.webp").size for name in names] == [(512, 256)] * 4

    (tmp_path / "gone.jpg").unlink()
    (tmp_path / "sub/notes.txt").write_bytes(PHOTO)
    result = run(BACKFILL.values[0], tmp_path, tmp_path / "out")
    assert (result.returncode, result.stdout) == (0, "1 made, 0 failed, 4 done before\n")


def test_a_backfill_goes_on_after_a_result_that_cannot_be_saved(run, tmp_path):
    for name in ["a" * 255, "b.jpg"]:
        (tmp_path / name).write_bytes(PHOTO)
    result = run(BACKFILL.values[0], tmp_path, tmp_path / "out")
    assert "1 made, 1 failed" in result.stdout
    assert "cannot be saved: File name too long" in result.stderr
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["b.jpg.webp"]


def test_a_backfill_goes_on_after_a_folder_that_it_may_not_read(run, tmp_path):
    as_a_user = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.getuid() == 0 else []
    locked = tmp_path / "lost+found"
    locked.mkdir(0o300)
    if run([*as_a_user, "test", "!", "-r", locked]).returncode != 0:
        pytest.skip("root cannot give up its right to read everything")
    (tmp_path / "photo.jpg").write_bytes(PHOTO)
    result = run([*as_a_user, *BACKFILL.values[0]], tmp_path, tmp_path / "out")
    assert "1 made, 1 failed" in result.stdout
    assert "lost+found': it is a folder that may not be read" in result.stderr


def test_a_folder_becomes_batches_of_tensors(run, tmp_path):
    white = encode(Image.new("L", (30, 20), 255), "JPEG")
    for number in range(70):
        (tmp_path / f"{number}.jpg").write_bytes(white if number != 5 else white[:99])
    result = run(TENSORS.values[0], tmp_path)
    assert result.stdout.splitlines() == [
        "(64, 3, 224, 224) float32 mean 2.44",
        "(5, 3, 224, 224) float32 mean 2.44",
    ]
    assert "5.jpg': damaged_image" in result.stderr
