"""A plugin: pytest would take the `gpu` of `--device gpu` for a folder, and miss conftest.py."""


def pytest_addoption(parser):
    parser.addoption(
        "--device", choices=["cpu", "gpu", "stand-in"], help="default: both, where there is a GPU"
    )
