"""Drawn faces, and the marks of tests that need more than the daemon's own font."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter

FACE_DATA = Path("/usr/share/opencv4")
needs_face_data = pytest.mark.skipif(
    not (FACE_DATA / "lbpcascades").is_dir(), reason="opencv-data is not installed"
)


def needs_fonts(*families):
    listed = subprocess.getoutput("fc-list : family") if shutil.which("fc-list") else ""
    if "Fontconfig error" in listed:  # It then guesses at folders, and the daemon does not.
        listed = ""
    missing = [family for family in families if family not in listed]
    return pytest.mark.skipif(bool(missing), reason=f"no font {', '.join(missing)}")


def head():
    """Gray, so that no rule about the colour of skin can find it."""
    image = Image.new("LA", (120, 160), (40, 0))
    pen = ImageDraw.Draw(image)
    pen.ellipse((4, 2, 116, 130), (40, 255))
    pen.ellipse((12, 22, 108, 156), (175, 255))
    pen.ellipse((30, 30, 90, 62), (200, 255))
    for x in (39, 81):
        pen.ellipse((x - 16, 62, x + 16, 84), (125, 255))
        pen.ellipse((x - 15, 60, x + 15, 66), (70, 255))
        pen.ellipse((x - 10, 70, x + 10, 79), (45, 255))
        pen.ellipse((x - 14, 88, x + 12, 106), (195, 255))
    pen.rectangle((55, 64, 65, 102), (215, 255))
    pen.ellipse((47, 103, 73, 111), (105, 255))
    pen.ellipse((40, 121, 80, 130), (85, 255))
    return image.filter(ImageFilter.GaussianBlur(2.5)).convert("RGBA")


def portrait(size, *heads):
    """Each head is its left, top and width. A colourful patch at the bottom right competes."""
    image = Image.new("RGB", size, (120, 130, 140))
    patch = np.random.default_rng(0).integers(0, 256, (6, 6, 3), np.uint8)
    side = min(size) // 4
    corner = (size[0] - side * 3 // 2, size[1] - side * 3 // 2)
    image.paste(Image.fromarray(patch).resize((side, side), Image.NEAREST), corner)
    for left, top, width in heads:
        scaled = head().resize((width, width * 4 // 3), Image.LANCZOS)
        image.paste(scaled, (left, top), scaled)
    return image


def kept_part(reply, index=0):
    """The left, top, right and bottom of the input that an output shows."""
    output = (reply.json if "json" in reply.headers["Content-Type"] else reply.meta)["outputs"][
        index
    ]
    back = np.linalg.inv(np.reshape(output["transform"], (3, 3)))
    return (*(back @ [0, 0, 1])[:2], *(back @ [output["width"], output["height"], 1])[:2])


def holds(outer, inner):
    return (
        min(inner[0] - outer[0], inner[1] - outer[1], outer[2] - inner[2], outer[3] - inner[3]) >= 0
    )
