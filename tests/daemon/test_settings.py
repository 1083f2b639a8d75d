"""The file, the environment and the command line, and the references made from their table."""

import os
import subprocess

import pytest
from harness import BUILD, PATIENCE, ROOT, Daemon, encode, scene
from wire import SMALL, stats, wait_until

REFERENCES = ["docs/api.md", "docs/configuration.md", "docs/operations.md", "docs/rasterd.8"]


def run(*arguments, env=None):
    command = [BUILD / "rasterd", *arguments]
    return subprocess.run(
        command, capture_output=True, text=True, env=os.environ | (env or {}), timeout=PATIENCE
    )


def refusal(*arguments, env=None):
    result = run("--check-config", *arguments, env=env)
    assert result.returncode == 1
    return result.stderr


def test_the_later_spelling_wins(tmp_path):
    config = tmp_path / "rasterd.conf"
    config.write_text("workers = 1\nqueue_size = 1\nhost_memory = 1 GiB\n")
    env = {"RASTERD_WORKERS": "2", "RASTERD_QUEUE_SIZE": "2", "RASTERD_PORT": "tcp://x"}
    with Daemon("cpu", "--workers=3", "--config", config, env=env) as daemon:
        seen = stats(daemon)
        wait_until(lambda: "ignoring RASTERD_PORT" in daemon.log)
    assert (seen["workers"], seen["queue"]["size"]) == (3, 2)
    assert seen["memory"]["host"]["budget"] == 2**30


def test_a_file_as_people_save_it(tmp_path):
    config = tmp_path / "rasterd.conf"
    config.write_bytes(
        b"\xef\xbb\xbf# " + b"long " * 100 + b"\r\n[rasterd]\r\n\r\n"
        b"Max-Pixels =\xc2\xa03,000  # small\r\n"
        b"\t input_formats: 'PNG, jpg' ; two\r\n  workers=\"5\""
    )
    with Daemon("cpu", env={"RASTERD_CONFIG": str(config)}) as daemon:
        assert stats(daemon)["workers"] == 5
        assert "max_pixels" in daemon.post("copy", SMALL).problem(413, "too_large")
        assert daemon.post("copy", scene(50, 60)).status == 200
        daemon.post("copy", encode(scene(9, 9), "BMP")).problem(415, "unsupported_format")


def test_a_setting_that_the_file_repeats_draws_a_warning(tmp_path):
    config = tmp_path / "rasterd.conf"
    config.write_text("Queue-Size = 7\nworkers = 2\nqueue_size = 9\n")
    with Daemon("cpu", "--config", config, "--workers=3") as daemon:
        assert stats(daemon)["queue"]["size"] == 9
        wait_until(lambda: "line 3 of the configuration sets queue_size again" in daemon.log)
    assert run("--check-config", "--config", config, "--workers=3").stderr.count("again") == 1


def test_a_long_list_is_read_to_its_end(tmp_path):
    origins = [f"https://shop-{number}.example.com" for number in range(200)]
    (tmp_path / "rasterd.conf").write_text(f"cors_origins = {', '.join(origins)}\nworkers = 5\n")
    with Daemon("cpu", "--config", tmp_path / "rasterd.conf") as daemon:
        reply = daemon.request("GET", "/v1/stats", headers={"Origin": origins[-1]})
    assert reply.headers["Access-Control-Allow-Origin"] == origins[-1]
    assert reply.json["workers"] == 5


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"\nwrokers = 2\n", "line 2: unknown setting 'wrokers'; did you mean 'workers'?"),
        (b"workers = 2\nworkers\n", "line 2: it is neither"),
        (b"drain_delay = 1,5\n", "line 1: drain_delay must be a time"),
        (b"token_file =\n", "token_file is empty"),
        pytest.param(b"font = " + b"x" * 70000, "line 1: it is longer than", id="long"),
        ("workers = 2\n".encode("utf-16"), "save it as UTF-8"),
    ],
)
def test_faults_in_the_file_are_named(tmp_path, content, words):
    (tmp_path / "rasterd.conf").write_bytes(content)
    assert words in refusal("--config", tmp_path / "rasterd.conf")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--max-pixel 5", "--max-pixel: unknown setting"),
        ("--workers", "--workers needs a value"),
        ("--workers -1", "workers must be auto or a whole number from 1 to 1024, not '-1'"),
        ("--host-memory 4GBs", "host_memory must be"),
        ("--device tpu", "device must be auto, gpu or cpu"),
        ("--input-formats png,psd", "no format 'psd'"),
        ("--listen 8417", "listen: '8417' is neither"),
        ("--listen 127.0.0.1:70000", "is neither"),
        ("--cors-origins example.com", "cors_origins: 'example.com'"),
        ("--tls-cert /dev/null", "together"),
        ("--tls-cert /dev/null --tls-key /dev/null", "in PEM"),
        ("--token-file /dev/null", "holds no token"),
        ("--token-file /dev/null --auth none", "contradict"),
        ("--config /no/such/file", "/no/such/file”: No such file"),
        ("--token-file /tmp", "Is a directory"),
        ("--font /no/such/file", "font"),
        ("serve", "unexpected argument 'serve'"),
    ],
)
def test_wrong_options_are_named(arguments, words):
    assert words in refusal(*arguments.split())


def test_a_wrong_variable_stops_the_start():
    assert "RASTERD_WORKERS: workers must" in refusal(env={"RASTERD_WORKERS": "many"})


@pytest.mark.parametrize("address", ["0.0.0.0:8417", "[::]:8417", ":8417", "[::1]:1, 0.0.0.0:2"])
def test_beyond_loopback_needs_a_decision(tmp_path, address):
    (tmp_path / "tokens").write_text("s3cret\n")
    assert "set token_file, or auth=none" in refusal("--listen", address)
    for decision in [["--auth", "none"], ["--token-file", tmp_path / "tokens"]]:
        assert run("--check-config", "--listen", address, *decision).returncode == 0


def test_device_gpu_refuses_to_start_without_one():
    result = run("--device", "gpu", "--listen", "127.0.0.1:0", env={"CUDA_VISIBLE_DEVICES": ""})
    assert result.returncode == 1
    assert "device is gpu" in result.stderr


def test_the_shipped_file_shows_valid_defaults(tmp_path):
    lines = (ROOT / "etc/rasterd.conf").read_text().splitlines()
    defaults = [line[1:] for line in lines if line[1:2].isalpha()]
    (tmp_path / "rasterd.conf").write_text("\n".join(defaults))
    assert "max_body_bytes = 128 MiB" in defaults
    assert run("--check-config", "--config", tmp_path / "rasterd.conf").returncode == 0


def test_help_and_version():
    help_text = run("--help").stdout
    assert "--max-pixels N  (250,000,000)" in help_text
    assert "writes: jpeg png" in run("--version").stdout


@pytest.mark.parametrize("name", [*REFERENCES, "etc/rasterd.conf"])
def test_references_are_fresh(name):
    text = (ROOT / name).read_text()
    fresh = subprocess.check_output([BUILD / "daemon/reference"], input=text, text=True)
    assert "BEGIN GENERATED" in text
    assert text == fresh, "run `make -C build references`"
