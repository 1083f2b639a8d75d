"""PDF, against PDFium."""

import numpy as np
import pytest
from document_files import pdf
from harness import encode, needs_helper, psnr, scene
from PIL import Image

pytestmark = needs_helper("rasterd-pdf")

SHAPES = "1 0 0 rg 10 10 50 30 re f 0 .5 1 RG 4 w 20 70 m 60 10 90 90 110 20 c S"
GREEN = "0 1 0 rg 0 0 60 80 re f"


def by_pdfium(file, page, scale):
    pdfium = pytest.importorskip("pypdfium2")
    return pdfium.PdfDocument(file)[page].render(scale=scale).to_pil().convert("RGB")


@pytest.mark.parametrize("entries", ["", "/Rotate 90", "/CropBox[20 10 100 70]/Rotate 180"])
def test_a_page_looks_as_in_pdfium(rasterd, entries):
    file = pdf(SHAPES, GREEN, page_entries=entries)
    reply = rasterd.post("copy", file, dpi=288)
    assert reply.image.format == "PNG"
    assert psnr(reply.pixels, by_pdfium(file, 0, 4)) > 38
    assert not reply.meta.get("warnings")


def test_a_scanned_page(rasterd):
    file = encode(Image.fromarray(scene(120, 80)), "PDF", quality=95)
    assert psnr(rasterd.post("copy", file).pixels, by_pdfium(file, 0, 1)) > 38


def test_page_chooses_one(rasterd):
    file = pdf(SHAPES, GREEN)
    assert rasterd.request("POST", "/v1/info", file).json["frames"] == 2
    pixels = rasterd.post("resize", file, width=600, page=2).pixels
    assert pixels.shape == (400, 600, 3)
    assert (pixels[:, :300] == [0, 255, 0]).all() and (pixels[:, 300:] == 255).all()
    assert "only 2" in rasterd.post("copy", file, page=3).problem(400, "bad_request")


def test_a_font_that_is_not_embedded_is_replaced(rasterd):
    file = pdf("BT /F 60 Tf 10 20 Td (HH) Tj ET")
    ours, theirs = (
        Image.fromarray(255 - np.asarray(each)).getbbox()
        for each in (rasterd.post("copy", file).pixels, by_pdfium(file, 0, 1))
    )
    assert ours == pytest.approx(theirs, abs=6)


def test_it_serves_as_an_overlay(rasterd):
    black = np.zeros((80, 120, 3), np.uint8)
    reply = rasterd.post("blend", black, overlay=pdf(GREEN), opacity=1, scale=0.5)
    assert reply.pixels[40, [29, 30, 60]].tolist() == [[0, 0, 0], [0, 255, 0], [255, 255, 255]]


def test_a_locked_file_says_so(rasterd):
    key = "<" + "5a" * 32 + ">"
    lock = f"/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O{key}/U{key}>>"
    reply = rasterd.post("copy", pdf(SHAPES, trailer_entries=lock))
    assert "password" in reply.problem(415, "unsupported_format")


def test_a_damaged_file(rasterd):
    assert "pdf" in rasterd.post("copy", pdf(SHAPES)[:100]).problem(422, "damaged_image")
