"""A JPEG that is shrunk as it is decoded looks like one that is decoded whole and then shrunk."""

import io
import struct

import numpy as np
import pytest
from harness import encode
from PIL import Image

pytestmark = pytest.mark.stand_in

# Inks go to libjpeg-turbo, and the others to our own decoders.
KINDS = {
    "gray": ("L", {}),
    "420": ("RGB", {}),
    "422": ("RGB", {"subsampling": 1}),
    "progressive": ("RGB", {"progressive": True}),
    "inks": ("CMYK", {}),
    "progressive inks": ("CMYK", {"progressive": True}),
}


def jpeg(pixels, kind):
    mode, options = KINDS[kind]
    return encode(Image.fromarray(pixels).convert(mode), "JPEG", quality=95, **options)


def error_of_shrinking(rasterd, file, shrinkage):
    whole = Image.open(io.BytesIO(file)).convert("RGB")
    size = [side // shrinkage for side in whole.size]
    reply = rasterd.post("resize", file, width=size[0], height=size[1], fit="fill", format="pnm")
    return np.asarray(reply.image.convert("RGB"), int) - whole.resize(size, Image.LANCZOS)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("width", "height"), [(401, 402), (403, 400), (416, 407), (414, 410)])
def test_the_padding_of_the_last_blocks_does_not_show(rasterd, kind, width, height):
    padded = np.zeros((-(-height // 8) * 8, -(-width // 8) * 8), np.uint8)
    padded[:height, :width] = 250
    # The frame header is made to claim only the bright part.
    stored, stated = (struct.pack(">BHH", 8, *size) for size in [padded.shape, (height, width)])
    file = jpeg(padded, kind).replace(stored, stated, 1)
    for shrinkage in [4, 10]:
        assert np.abs(error_of_shrinking(rasterd, file, shrinkage)).max() <= 2


@pytest.mark.parametrize("kind", ["gray", "420", "inks"])
@pytest.mark.parametrize("shrinkage", [4, 8, 10, 16])
def test_fine_stripes_leave_little_moire(rasterd, kind, shrinkage):
    for period in [2.2, 2.5, 3.3, 4.9, 5.4, 6.1, 8.8, 10]:
        wave = 128 + 100 * np.sin(np.arange(960) * 2 * np.pi / period)
        # Without padding, and with some.
        for stripes in [np.tile(wave, (32, 1)), np.tile(wave, (35, 1)).T]:
            error = error_of_shrinking(rasterd, jpeg(stripes.astype(np.uint8), kind), shrinkage)
            assert np.ptp(error) <= 16, period
