"""URLs of images that can be drawn at any size."""

import pytest
from document_files import svg
from harness import needs_helper
from shop import Shop

pytestmark = needs_helper("rasterd-svg")

HALF_RED = svg('<rect width="3" height="2" fill="red"/>', 'viewBox="0 0 6 2"')


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    with Shop(tmp_path_factory.mktemp("shop")) as shop:
        yield shop


@pytest.mark.parametrize(
    ("options", "size"),
    [("q:80", (6, 2)), ("w:60", (60, 20)), ("w:60/dpr:2", (120, 40)), ("rs:fill:40:40", (40, 40))],
)
def test_an_svg_is_drawn_at_the_size_asked_for(shop, options, size):
    reply = shop.get(options, shop.add("logo.svg", HALF_RED))
    assert (reply.image.format, reply.image.size) == ("PNG", size)
    alpha = reply.pixels[..., 3]
    assert (alpha[:, : size[0] // 2] == 255).all() and not alpha[:, size[0] // 2 :].any()
