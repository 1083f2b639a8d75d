"""Makes and reads images of more than 8 bits with libvips, since Pillow has them only in gray."""

import numpy as np
import pyvips
from harness import scene


def deep_scene(width, height, channels=3, seed=0):
    """Like scene(), with all 16 bits in use. It always has three axes."""
    coarse = scene(width, height, channels, seed).reshape(height, width, channels)
    fine = np.random.default_rng(seed).integers(0, 256, coarse.shape, np.uint16)
    return coarse.astype(np.uint16) << 8 | fine


def deep_file(samples, suffix=".tif", icc=None, **options):
    channels = samples.shape[2]
    deep = samples.dtype == np.uint16
    kinds = ["grey16", "rgb16"] if deep else ["b-w", "srgb"]
    image = pyvips.Image.new_from_array(samples, interpretation=kinds[channels >= 3])
    if icc:
        image = image.copy()
        image.set_type(pyvips.GValue.blob_type, "icc-profile-data", icc)
    return image.write_to_buffer(suffix, **options)


def samples_of(file, **options):
    """Of a file or a reply, in its own type and with three axes."""
    if not isinstance(file, bytes):
        assert file.status == 200, file.body
        file = file.body
    image = pyvips.Image.new_from_buffer(file, "", **options)
    return image.numpy().reshape(image.height, image.width, image.bands)
