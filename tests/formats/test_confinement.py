"""The helper processes, and what the daemon does when one fails."""

import os
import re
import shutil
import signal
import struct
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

import pytest
from harness import BUILD, Daemon, encode, largest_difference, scene
from image_files import ADOBE_RGB, matrix_profile
from wire import wait_until

PHOTO = scene(40, 30)
BMP = encode(PHOTO, "BMP")
NEW_PROFILE = matrix_profile("Not in the cache", ADOBE_RGB)
SIDE = 8192
SLOW_TGA = struct.pack("<2xB9xHHBx", 11, SIDE, SIDE, 8) + b"\xff\x40" * (SIDE * SIDE // 128)


@pytest.fixture(scope="module")
def daemon():
    with Daemon("cpu", "--workers", 2, env={"SECRET": "x"}) as daemon:
        yield daemon


def helpers(daemon):
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            state, parent = stat.read_text().rpartition(")")[2].split()[:2]
        except OSError:
            continue
        if int(parent) == daemon.process.pid and state != "Z":
            found.append(stat.parent)
    return found


def kill_helpers(daemon):
    for helper in helpers(daemon):
        os.kill(int(helper.name), signal.SIGKILL)
    wait_until(lambda: not helpers(daemon))


def is_decoding(helper):
    """Whether it has mapped memory for the slow image's pixels, which no library needs."""
    try:
        maps = (helper / "maps").read_text()
    except OSError:
        return False
    ranges = [line.split()[0].split("-") for line in maps.splitlines()]
    return any(0 <= int(end, 16) - int(start, 16) - SIDE * SIDE < 8 << 20 for start, end in ranges)


def stop_in_mid_decode(daemon, threads):
    """On a busy machine a decode can pass unseen, so this has several tries."""
    for _ in range(20):
        # An idle helper keeps the memory of its last image, and would seem to be decoding this one.
        kill_helpers(daemon)
        assert daemon.post("copy", BMP).status == 200
        (helper,) = helpers(daemon)
        slow = threads.submit(daemon.post, "resize", SLOW_TGA, width=10)
        while not slow.done():
            if is_decoding(helper):
                os.kill(int(helper.name), signal.SIGSTOP)
                return helper, slow
    pytest.fail(f"no helper was seen decoding: {slow.result().body[:200]}")


def assert_serves(daemon):
    for file in BMP, encode(PHOTO):
        assert largest_difference(daemon.post("copy", file).pixels, PHOTO) == 0


def test_a_helper_that_hangs_costs_one_request_and_is_replaced():
    with Daemon("cpu", "--workers", 2) as daemon, ThreadPoolExecutor() as threads:
        (helper,) = helpers(daemon)
        os.kill(int(helper.name), signal.SIGSTOP)
        served, hung = as_completed([threads.submit(daemon.post, "copy", BMP) for _ in range(2)])
        assert served.result().status == 200
        assert "bmp" in hung.result().problem(422, "too_expensive")
        assert not helper.exists()
        assert_serves(daemon)


def test_a_file_gets_one_more_try_after_its_helper_is_killed(daemon):
    with ThreadPoolExecutor() as threads:
        helper, slow = stop_in_mid_decode(daemon, threads)
        os.kill(int(helper.name), signal.SIGKILL)
        assert slow.result().pixels.tolist() == [[0x40] * 10] * 10
    assert not helper.exists()


def test_a_file_that_kills_two_helpers_is_damaged(tmp_path):
    shutil.copy(BUILD / "rasterd", tmp_path)
    deaths = tmp_path / "deaths"
    doomed = tmp_path / "rasterd-decoder"
    # The real helper greets the daemon and finds no orders. The script dies of the first one.
    doomed.write_text(f"""#!/bin/sh
        '{BUILD}/rasterd-decoder' 3</dev/null
        head -c 1 <&3 >>'{deaths}'
        kill -KILL $$
    """)
    doomed.chmod(0o755)
    with Daemon("cpu", folder=tmp_path) as daemon:
        assert "bmp" in daemon.post("copy", BMP).problem(422, "damaged_image")
        assert len(deaths.read_bytes()) == 2
        doomed.unlink()
        shutil.copy(BUILD / "rasterd-decoder", tmp_path)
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
        assert {entry.name for entry in (helper / "fd").iterdir()} <= {"2", "3", "4"}
        assert b"SECRET" not in (helper / "environ").read_bytes()
        assert "libcuda" not in (helper / "maps").read_text()


def test_helpers_end_with_the_daemon():
    with Daemon("cpu") as daemon:
        (helper,) = helpers(daemon)
    assert not helper.exists()
