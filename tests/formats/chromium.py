"""Runs Chromium, and tells what it shows of a file."""

import base64
import contextlib
import shutil

import numpy as np
import pytest
from harness import PATIENCE

# A canvas gives sRGB. Only ImageDecoder gives frames, and it needs a page on loopback.
SCRIPT = """async ([text, type, side]) => {
  const data = Uint8Array.fromBase64(text);
  const pixels = (source, width, height) => {
    const canvas = new OffscreenCanvas(Math.min(width, side), Math.min(height, side));
    const context = canvas.getContext("2d", {willReadFrequently: true});
    context.drawImage(source, 0, 0);
    source.close();
    const kept = context.getImageData(0, 0, canvas.width, canvas.height);
    return new Uint8Array(kept.data.buffer).toBase64();
  };
  const first = await createImageBitmap(new Blob([data])).catch(() => null);
  if (!first) return null;
  const {width, height} = first, frames = [pixels(first, width, height)];
  if (await ImageDecoder.isTypeSupported(type)) {
    const decoder = new ImageDecoder({data, type});
    await decoder.tracks.ready;
    await decoder.completed;
    for (let frameIndex = 1; frameIndex < decoder.tracks.selectedTrack.frameCount; frameIndex++) {
      const {image} = await decoder.decode({frameIndex});
      frames.push(pixels(image, width, height));
    }
    decoder.close();
  }
  return {width, height, frames};
}"""

LARGEST_SIDE = 512


@contextlib.contextmanager
def launch():
    playwright = pytest.importorskip("playwright.sync_api")
    playwright.expect.set_options(timeout=PATIENCE * 1000)
    with playwright.sync_playwright() as driver:
        program = shutil.which("chromium")
        yield driver.chromium.launch(executable_path=program, timeout=2 * PATIENCE * 1000)


def new_page(browser, **options):
    page = browser.new_page(**options)
    page.set_default_timeout(PATIENCE * 1000)
    return page


@contextlib.contextmanager
def viewer(daemon):
    """Gives a function from a file and its media type to its size and its RGBA frames, or None.

    Of a large picture the frames hold only the top left corner.
    """
    with launch() as browser:
        page = new_page(browser)
        page.goto(f"http://127.0.0.1:{daemon.port}/readyz")

        def show(file, media_type):
            shown = page.evaluate(
                SCRIPT, [base64.b64encode(file).decode(), media_type, LARGEST_SIDE]
            )
            if not shown:
                return None
            size = shown["width"], shown["height"]
            shape = min(size[1], LARGEST_SIDE), min(size[0], LARGEST_SIDE), 4
            frames = [np.frombuffer(base64.b64decode(text), np.uint8) for text in shown["frames"]]
            return size, np.array([frame.reshape(shape) for frame in frames])

        yield show


def premultiplied(pixels):
    """A canvas keeps no more than this of a translucent pixel."""
    pixels = np.array(pixels, np.float32)
    pixels[..., :3] *= pixels[..., 3:] / 255
    return pixels
