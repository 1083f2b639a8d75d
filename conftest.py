"""At the top, because pytest takes the `gpu` of `--device gpu` for a folder until it has this."""

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--device", choices=["cpu", "gpu"], help="default: both, where there is a GPU")
