"""The helpers that draw documents: one for each upload, held to its memory and its time."""

import contextlib
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest
from document_files import pdf, svg
from harness import BUILD, SANITIZED, Daemon, encode, needs_helper, scene
from wire import stats, wait_until

pytestmark = needs_helper("rasterd-svg")

MIB = 1 << 20
SQUARE = svg('<rect width="9" height="9"/>')
NOISE = '<filter id="f"><feTurbulence baseFrequency=".1" numOctaves="9"/></filter>'
ENDLESS = svg(NOISE + '<rect width="120" height="80" filter="url(#f)"/>' * 20000)


def processes(daemon):
    found = []
    for child in psutil.Process(daemon.process.pid).children():
        with contextlib.suppress(psutil.NoSuchProcess):
            if child.name() == "rasterd-svg":
                found.append(child)
    return found


def layers(count):
    """Each keeps 4 MB while it is drawn."""
    layer = '<g opacity=".99"><rect width="1000" height="1000"/>'
    filler = '<rect width="1000" height="1000" opacity=".5"/>' * 30
    return svg(layer * count + filler + "</g>" * count, 'width="1000" height="1000"')


def test_other_processes_do_not_load_the_libraries():
    with Daemon("cpu") as daemon:
        (decoder,) = psutil.Process(daemon.process.pid).children()
        for pid in daemon.process.pid, decoder.pid:
            maps = Path(f"/proc/{pid}/maps").read_text()
            assert not re.findall("librsvg|libpoppler|libjxl|libraw", maps)


def test_an_upload_has_a_helper_of_its_own_that_is_stopped_in_time():
    with Daemon("cpu", "--request-timeout", 2) as daemon, ThreadPoolExecutor() as threads:
        assert daemon.post("copy", SQUARE).status == 200
        (template,) = processes(daemon)
        slow = threads.submit(daemon.post, "copy", ENDLESS)
        wait_until(lambda: len(processes(daemon)) == 2)
        (helper,) = set(processes(daemon)) - {template}
        wait_until(lambda: "Seccomp:\t2" in Path(f"/proc/{helper.pid}/status").read_text())
        assert "stopped" in slow.result().problem(422, "too_expensive")
        assert daemon.request("POST", "/v1/info", SQUARE).status == 200
        wait_until(lambda: processes(daemon) == [template])

        template.kill()
        wait_until(lambda: template.status() == psutil.STATUS_ZOMBIE)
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
