import pytest

pytest.register_assert_rewrite("harness")

from harness import Daemon  # noqa: E402


def pytest_generate_tests(metafunc):
    if "device" in metafunc.fixturenames:
        chosen = metafunc.config.getoption("device")
        metafunc.parametrize(
            "device", [chosen] if chosen else ["cpu", "gpu"], indirect=True, scope="session"
        )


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
def device(request):
    if request.param == "gpu":
        request.getfixturevalue("gpu_daemon")
    return request.param


@pytest.fixture(scope="session")
def rasterd(request, device):
    """A daemon with default settings, for each device under test."""
    if device == "gpu":
        yield request.getfixturevalue("gpu_daemon")
    else:
        with Daemon("cpu") as daemon:
            yield daemon


@pytest.fixture(scope="session")
def server():
    """A daemon with default settings, for what does not depend on the device."""
    with Daemon("cpu") as daemon:
        yield daemon
