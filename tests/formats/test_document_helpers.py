"""The helpers that draw documents: one for each upload, held to its memory and its time."""

import re
import shutil
import signal
from pathlib import Path

import numpy as np
import psutil
import pytest
from document_files import pdf, svg
from harness import BUILD, SANITIZED, Daemon, encode, needs_helper, scene
from wire import start_up_log, stats, wait_until

pytestmark = needs_helper("rasterd-svg")

MIB = 1 << 20
SQUARE = svg('<rect width="9" height="9"/>')
NOISE = '<filter id="f"><feTurbulence baseFrequency=".1" numOctaves="9"/></filter>'
ENDLESS = svg(NOISE + '<rect width="120" height="80" filter="url(#f)"/>' * 20000)


def processes(daemon):
    children = psutil.Process(daemon.process.pid).children()
    return [child for child in children if "rasterd-svg" in read(child, "comm")]


def read(process, name):
    """Empty once the process has gone."""
    try:
        return Path(f"/proc/{process.pid}/{name}").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return ""


def is_killed(process):
    pending = re.search(r"ShdPnd:\t(\w+)", read(process, "status"))
    return not pending or int(pending[1], 16) >> (signal.SIGKILL - 1) & 1


def is_template(process):
    return bool(re.search(rf"NSpgid:\t{process.pid}\b", read(process, "status")))


def layers(count):
    """Each named result keeps 4 MB to the filter's end. The others give the daemon time to look."""
    steps = "".join(f'<feFlood result="r{i}"/>' for i in range(count)) + "<feFlood/>" * 200
    size = 'width="1000" height="1000"'
    return svg(f'<filter id="f">{steps}</filter><rect {size} filter="url(#f)"/>', size)


def test_other_processes_do_not_load_the_libraries():
    with Daemon("cpu") as daemon:
        (decoder,) = psutil.Process(daemon.process.pid).children()
        for pid in daemon.process.pid, decoder.pid:
            maps = Path(f"/proc/{pid}/maps").read_text()
            assert not re.findall("librsvg|libpoppler|libjxl|libraw", maps)


def test_a_helper_that_has_seen_an_upload_is_killed_before_the_reply():
    with Daemon("cpu") as daemon:
        for _ in range(3):
            assert daemon.post("copy", SQUARE).status == 200
            for process in processes(daemon):
                assert "rasterd-area" not in read(process, "maps") or is_killed(process)


def test_the_next_helper_waits_confined():
    def is_waiting(process):
        confined = "Seccomp:\t2" in read(process, "status")
        return confined and not is_template(process) and not is_killed(process)

    with Daemon("cpu") as daemon:
        # A daemon that has had no work for a while ends the helpers that wait.
        for _ in range(2):
            assert daemon.post("copy", SQUARE).status == 200
        wait_until(
            lambda: daemon.post("copy", scene(9, 9)) and any(map(is_waiting, processes(daemon)))
        )


def test_nothing_of_one_drawing_shows_in_the_next():
    with Daemon("cpu", "--workers", 1) as daemon:
        for side in 300, 100, 700, 701:
            size = f'width="{side}" height="{side}"'
            red = svg('<rect width="100%" height="100%" fill="red"/>', size)
            assert (daemon.post("copy", red).pixels[..., 0] == 255).all()
            assert not np.asarray(daemon.post("copy", svg("", size)).image.convert("RGBA")).any()


def test_an_endless_drawing_is_stopped():
    with Daemon("cpu", "--request-timeout", 2) as daemon:
        wait_until(lambda: daemon.post("copy", SQUARE).status == 200)
        # On a busy machine, the request's own time may be up first.
        assert daemon.post("copy", ENDLESS).json["code"] in ("too_expensive", "timeout")
        wait_until(lambda: daemon.post("copy", SQUARE).status == 200)


def test_a_template_that_has_died_is_replaced():
    with Daemon("cpu") as daemon:
        assert daemon.post("copy", SQUARE).status == 200
        (template,) = filter(is_template, processes(daemon))
        template.kill()
        wait_until(lambda: template.status() == psutil.STATUS_ZOMBIE)
        for _ in range(3):
            assert daemon.post("copy", SQUARE).status == 200


@pytest.mark.skipif(SANITIZED, reason="the sanitizers hold on to freed memory")
def test_a_document_that_needs_more_is_charged_more_or_refused():
    with Daemon("cpu") as daemon:
        assert daemon.post("copy", layers(1)).status == 200
        assert stats(daemon)["memory"]["host"]["peak"] < 64 * MIB
        assert daemon.post("copy", layers(30)).status == 200
        assert stats(daemon)["memory"]["host"]["peak"] > 30 * 4 * MIB
        assert "memory" in daemon.post("copy", layers(200)).problem(422, "too_expensive")


def test_the_daemon_serves_the_rest_without_a_formats_program(tmp_path):
    for name in "rasterd", "rasterd-decoder":
        shutil.copy(BUILD / name, tmp_path)
    (tmp_path / "rasterd-svg").write_text("#!/bin/sh\nexit 1\n")
    (tmp_path / "rasterd-svg").chmod(0o755)
    with Daemon("cpu", folder=tmp_path) as daemon:
        assert "rasterd-svg" in daemon.post("copy", SQUARE).problem(415, "unsupported_format")
        assert "pdf" in daemon.post("copy", pdf("")).problem(415, "unsupported_format")
        assert daemon.post("copy", encode(scene(9, 9), "BMP")).status == 200
        assert daemon.request("GET", "/readyz").status == 200


@needs_helper("rasterd-pdf")
@pytest.mark.parametrize(("accepted", "missed"), [("all", True), ("jpeg,svg", False)])
def test_a_missing_program_is_in_the_start_up_log(tmp_path, accepted, missed):
    for name in "rasterd", "rasterd-decoder", "rasterd-svg":
        shutil.copy(BUILD / name, tmp_path)
    with Daemon("cpu", "--input-formats", accepted, folder=tmp_path) as daemon:
        log = start_up_log(daemon)
    assert bool(re.search("pdf files will be refused.*rasterd-pdf", log)) == missed
    assert "rasterd-svg" not in log
