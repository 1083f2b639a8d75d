"""The helper processes, and what the daemon does when one fails."""

import re
import shutil
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

import psutil
import pytest
from harness import BUILD, Daemon, encode, largest_difference, scene
from image_files import ADOBE_RGB, matrix_profile
from wire import wait_until

PHOTO = scene(40, 30)
BMP = encode(PHOTO, "BMP")
NEW_PROFILE = matrix_profile("Not in the cache", ADOBE_RGB)


@pytest.fixture(scope="module")
def daemon():
    with Daemon("cpu", "--workers", 2, env={"SECRET": "x"}) as daemon:
        yield daemon


def helpers(daemon):
    children = psutil.Process(daemon.process.pid).children()
    return [child for child in children if child.status() != psutil.STATUS_ZOMBIE]


def kill_helpers(daemon):
    for helper in helpers(daemon):
        helper.kill()
    wait_until(lambda: not helpers(daemon))


def doom_helpers(folder, count):
    """Installs a daemon whose first helpers die of an order. Each death adds a byte to a file."""
    shutil.copy(BUILD / "rasterd", folder)
    deaths, script, real = folder / "deaths", folder / "rasterd-decoder", BUILD / "rasterd-decoder"
    deaths.touch()
    # The real helper greets the daemon and finds no orders, which are left for the script to read.
    script.write_text(f"""#!/bin/sh
        [ $(wc -c <'{deaths}') -lt {count} ] || exec '{real}'
        '{real}' 3</dev/null
        head -c 1 <&3 >>'{deaths}'
        kill -KILL $$
    """)
    script.chmod(0o755)
    return deaths


def assert_serves(daemon):
    for file in BMP, encode(PHOTO):
        assert largest_difference(daemon.post("copy", file).pixels, PHOTO) == 0


def test_a_helper_that_hangs_costs_one_request_and_is_replaced():
    with Daemon("cpu", "--workers", 2) as daemon, ThreadPoolExecutor() as threads:
        (helper,) = helpers(daemon)
        helper.suspend()
        served, hung = as_completed([threads.submit(daemon.post, "copy", BMP) for _ in range(2)])
        assert served.result().status == 200
        assert "bmp" in hung.result().problem(422, "too_expensive")
        assert not helper.is_running()
        assert_serves(daemon)


def test_a_file_gets_one_more_try_after_its_helper_is_killed(tmp_path):
    deaths = doom_helpers(tmp_path, 1)
    with Daemon("cpu", folder=tmp_path) as daemon:
        assert largest_difference(daemon.post("copy", BMP).pixels, PHOTO) == 0
    assert len(deaths.read_bytes()) == 1


def test_a_file_that_kills_two_helpers_is_damaged(tmp_path):
    deaths = doom_helpers(tmp_path, 2)
    with Daemon("cpu", folder=tmp_path) as daemon:
        assert "bmp" in daemon.post("copy", BMP).problem(422, "damaged_image")
        assert len(deaths.read_bytes()) == 2
        assert_serves(daemon)


def test_the_daemon_is_not_ready_while_the_helper_is_missing(tmp_path):
    for name in "rasterd", "rasterd-decoder":
        shutil.copy(BUILD / name, tmp_path)
    with Daemon("cpu", folder=tmp_path) as daemon:
        (tmp_path / "rasterd-decoder").rename(tmp_path / "aside")
        assert "rasterd-decoder" in daemon.request("GET", "/readyz").problem(503, "unavailable")
        kill_helpers(daemon)
        daemon.post("copy", BMP).problem(503, "unavailable")
        assert daemon.post("copy", encode(PHOTO)).status == 200

        (tmp_path / "aside").rename(tmp_path / "rasterd-decoder")
        wait_until(lambda: daemon.request("GET", "/readyz").status == 200)
        assert_serves(daemon)


def test_damaged_files_and_profiles_are_parsed_in_a_helper(daemon):
    libraries = Path(f"/proc/{daemon.process.pid}/maps").read_text()
    assert not re.findall(r"liblcms2|libavif|libde265|libdav1d", libraries)
    photo = encode(scene(400, 300), "JPEG")
    for file in photo[:-500], encode(PHOTO)[:-500], encode(PHOTO, icc_profile=NEW_PROFILE):
        kill_helpers(daemon)
        assert daemon.post("copy", file, partial=True).status == 200
        assert helpers(daemon)


def test_a_helper_that_dies_while_idle_costs_nothing(daemon):
    assert_serves(daemon)
    kill_helpers(daemon)
    assert_serves(daemon)


def test_helpers_are_kept_and_hold_nothing_of_the_daemons(daemon):
    assert_serves(daemon)
    before = helpers(daemon)
    assert_serves(daemon)
    assert before and helpers(daemon) == before
    for helper in before:
        process = Path(f"/proc/{helper.pid}")
        assert {entry.name for entry in (process / "fd").iterdir()} <= {"2", "3", "4"}
        assert "SECRET" not in helper.environ()
        assert "libcuda" not in (process / "maps").read_text()


def test_helpers_end_with_the_daemon():
    with Daemon("cpu") as daemon:
        (helper,) = helpers(daemon)
    assert not helper.is_running()
