"""Redraws docs/operations.jpg with a running daemon: python3 scripts/contact_sheet.py"""

import io
import urllib.parse
import urllib.request
from pathlib import Path

import numpy as np
from PIL import Image

WIDTH, HEIGHT, COLUMNS, GAP = 240, 160, 4, 4
BALLS = [
    (-1.5, 4.6, 0.7, (225, 60, 45)),
    (1.4, 4.2, 0.6, (40, 110, 220)),
    (0, 3.4, 0.55, (250, 190, 40)),
]
CHAINS = [
    "copy",
    "gray",
    "blur:sigma=4",
    "sharpen:sigma=2:amount=3",
    "canny",
    "sobel",
    "threshold",
    "pixelate:size=10",
    "adjust:hue=120",
    "invert",
    "rotate:angle=12",
    "warp:matrix=1,0.3,0,0,1.2,0,0,0.003,1",
]


def still_life(width: int, height: int) -> Image.Image:
    """Three balls on a tiled floor, seen from one unit above it."""
    x, y = np.meshgrid(np.linspace(-0.6, 0.6, width), np.linspace(0.25, -0.55, height))
    rays = np.dstack([x, y, np.ones_like(x)])
    rays /= np.linalg.norm(rays, axis=2, keepdims=True)
    reach = -1 / np.minimum(y, -1e-3)
    tiles = np.where((np.floor(1.5 * x * reach) + np.floor(1.5 * reach)) % 2, 235, 90)[..., None]
    haze = np.exp(-reach / 14)[..., None]
    sky = np.array([190, 215, 240]) - np.maximum(y, 0)[..., None] * np.array([480, 300, 60])
    pixels = haze * tiles + (1 - haze) * sky
    for left, depth, radius, color in BALLS:
        center = np.array([left, radius - 1, depth])
        along = rays @ center
        inside = radius**2 - center @ center + along**2
        normals = (rays * (along - np.sqrt(np.abs(inside)))[..., None] - center) / radius
        light = np.maximum(normals @ np.array([-0.45, 0.65, -0.61]), 0)[..., None]
        shaded = np.array(color) * (0.25 + 0.75 * light) + 200 * light**60
        pixels = np.where(inside[..., None] > 0, shaded, pixels)
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def tile(picture: bytes, chain: str) -> Image.Image:
    fit = f"resize:width={WIDTH}:height={HEIGHT}:fit=contain"
    label = f"pad:bottom=22,text:text={chain.split(':')[0]}:size=14:color=000000:gravity=south:y=3"
    query = urllib.parse.urlencode({"ops": f"{fit},{chain},{fit},{label}"})
    with urllib.request.urlopen(f"http://localhost:8417/v1/pipeline?{query}", picture) as reply:
        return Image.open(io.BytesIO(reply.read()))


def main() -> None:
    picture = io.BytesIO()
    still_life(4 * WIDTH, 4 * HEIGHT).save(picture, "PNG")
    tiles = [tile(picture.getvalue(), chain) for chain in CHAINS]
    across, down = tiles[0].width + GAP, tiles[0].height + GAP
    sheet = Image.new("RGB", (COLUMNS * across - GAP, len(tiles) // COLUMNS * down), "white")
    for index, image in enumerate(tiles):
        sheet.paste(image, (index % COLUMNS * across, index // COLUMNS * down))
    sheet.save(Path(__file__).parent.parent / "docs/operations.jpg", quality=85, subsampling=0)


if __name__ == "__main__":
    main()
