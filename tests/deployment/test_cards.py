"""Which cards a build serves, and what is said of one that it cannot."""

import os
import re
import subprocess

import pytest
from harness import BUILD, ROOT, Daemon, needs_program
from wire import start_up_log

CUDA_12_0 = "50 52 53 60 61 62 70 72 75 80 86 87 89 90 90a"
CUDA_13_0 = "75 80 86 87 88 89 90 100 110 103 120 121"


@pytest.fixture(scope="module")
def configure(tmp_path_factory):
    """The CUDA part of `configure`, with an nvcc that only names the cards that it knows."""
    folder = tmp_path_factory.mktemp("configure")
    (folder / "nvcc").write_text("#!/bin/sh\necho 'release 12.0'\nprintf 'sm_%s\\n' $KNOWN\n")
    (folder / "nvcc").chmod(0o755)
    (folder / "configure.ac").write_text(
        f"AC_INIT([a], [1])\nm4_include([{ROOT}/m4/rasterd_cuda.m4])\n"
        "m4_define([AM_CONDITIONAL])\nRASTERD_CUDA\necho $CUDA_TARGETS $cuda_summary\n"
    )
    subprocess.run(["autoconf"], cwd=folder, check=True)

    def run(known, cards=""):
        env = os.environ | {"KNOWN": known, "CUDA_ARCHS": cards, "NVCC": str(folder / "nvcc")}
        return subprocess.check_output(
            ["./configure"], cwd=folder, env=env, stderr=subprocess.STDOUT, text=True
        )

    return run


@needs_program("autoconf")
@pytest.mark.parametrize(
    ("known", "cards", "native", "ptx", "said"),
    [
        (CUDA_13_0, "", "75 80 86 89 90 100 120", "75 120", ""),
        (CUDA_12_0, "", "75 80 86 89 90", "75 90", "100, which gets PTX"),
        (CUDA_13_0, "90", "90", "90", ""),
        (CUDA_12_0, "120", "", "90", "120, which gets PTX"),
        (CUDA_13_0, "61 86", "86", "86", "61 is too old"),
        (CUDA_12_0, "70", "", "", "runs on the CPU only"),
    ],
)
def test_code_for_each_card(configure, known, cards, native, ptx, said):
    output = configure(known, cards)
    assert re.findall(r"code=sm_(\d+)", output) == native.split()
    assert re.findall(r"code=compute_(\d+)", output) == ptx.split()
    assert said in output


@pytest.mark.parametrize("device", ["auto", "cpu"])
def test_a_card_that_cannot_be_used_is_a_warning(tmp_path, device):
    """The daemon gets a /dev of its own, with nothing behind the driver's node."""
    alone = "unshare --map-root-user --mount sh -c"
    if subprocess.run(f"{alone} 'mount -t tmpfs none /dev'", shell=True).returncode != 0:
        pytest.skip("no user namespaces")
    prepare = "mount -t tmpfs none /dev && touch /dev/nvidiactl /dev/null"
    (tmp_path / "rasterd").write_text(
        f'#!/bin/sh\nexec {alone} \'{prepare} && exec "$@"\' - {BUILD}/rasterd "$@"\n'
    )
    (tmp_path / "rasterd").chmod(0o755)
    with Daemon(device, folder=tmp_path) as daemon:
        assert ("has an NVIDIA card" in start_up_log(daemon)) == (device == "auto")
