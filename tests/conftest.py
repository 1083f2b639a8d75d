import collections

import pytest

pytest.register_assert_rewrite("harness")

from harness import Daemon  # noqa: E402


def pytest_generate_tests(metafunc):
    """Tests marked `stand_in` also run on the stand-in for a GPU, which needs no card."""
    chosen = metafunc.config.getoption("device")
    marked = metafunc.definition.get_closest_marker("stand_in")
    if "backend" in metafunc.fixturenames:
        usual = ["cpu", "gpu", "stand-in"] if marked else ["cpu", "gpu"]
        metafunc.parametrize(
            "backend", [chosen] if chosen else usual, indirect=True, scope="session"
        )
    if "any_gpu" in metafunc.fixturenames:
        gpus = [chosen] if chosen in {"gpu", "stand-in"} else ["gpu", "stand-in"]
        metafunc.parametrize("any_gpu", gpus, indirect=True, scope="session")


def pytest_terminal_summary(terminalreporter):
    """A line for each reason to skip. pytest's own summary has one for each test function."""
    skipped = terminalreporter.stats.get("skipped", [])
    for reason, count in collections.Counter(each.longrepr[2] for each in skipped).most_common():
        terminalreporter.write_line(f"{count} x {reason}")


@pytest.fixture(scope="session")
def gpu_daemon(request):
    """A daemon on the GPU. Without one the test skips, or fails under --device gpu."""
    with Daemon("auto") as daemon:
        found = daemon.request("GET", "/v1/stats").json["device"]
        if found != "gpu":
            assert request.config.getoption("device") != "gpu", daemon.log
            pytest.skip("no GPU")
        daemon.device = "gpu"
        yield daemon


@pytest.fixture(scope="session")
def stand_in_daemon():
    with Daemon("stand-in") as daemon:
        yield daemon


@pytest.fixture(scope="session")
def server():
    """A daemon with default settings, for what does not depend on the device."""
    with Daemon("cpu") as daemon:
        yield daemon


DAEMONS = {"cpu": "server", "gpu": "gpu_daemon", "stand-in": "stand_in_daemon"}


@pytest.fixture(scope="session")
def any_gpu(request):
    """A daemon on the GPU, and one on its stand-in."""
    return request.getfixturevalue(DAEMONS[request.param])


@pytest.fixture(scope="session")
def backend(request):
    """Each of the back ends under test, as `Daemon` names them."""
    if request.param == "gpu":
        request.getfixturevalue("gpu_daemon")
    return request.param


@pytest.fixture(scope="session")
def rasterd(request, backend):
    """A daemon with default settings, for each back end under test."""
    return request.getfixturevalue(DAEMONS[backend])
