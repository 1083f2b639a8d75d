"""The requests that Nextcloud's imaginary provider sends."""

import json
import urllib.parse

import pytest
from document_files import pdf, svg
from harness import Daemon, encode, needs_helper, psnr, scene
from PIL import Image


def preview(daemon, image, *steps, key=""):
    query = urllib.parse.urlencode({"operations": json.dumps(steps), "key": key})
    return daemon.request("POST", f"/pipeline?{query}", image)


def step(operation, kind):
    params = {"width": 40, "height": 40, "type": kind, "quality": "80"}
    return {"operation": operation, "params": params | {"stripmeta": "true", "norotation": "true"}}


@pytest.mark.parametrize("first", [[], [{"operation": "autorotate"}], [step("convert", "png")]])
@pytest.mark.parametrize(
    ("operation", "kind", "size"),
    [("fit", "jpeg", (20, 40)), ("fit", "png", (20, 40)), ("smartcrop", "webp", (40, 40))],
)
def test_previews_are_upright_and_stripped(server, first, operation, kind, size):
    exif = Image.Exif()
    exif[0x0112] = 6
    reply = preview(
        server, encode(scene(160, 80), "JPEG", exif=exif), *first, step(operation, kind)
    )
    assert (reply.image.size, reply.image.format) == (size, kind.upper())
    assert reply.headers["Content-Type"] == f"image/{kind}"
    assert (int(reply.headers["Image-Width"]), int(reply.headers["Image-Height"])) == size
    assert not reply.image.getexif()


def test_a_photo_that_is_cut_off_gets_a_preview(server):
    photo = encode(scene(640, 480), "JPEG")
    whole, cut = (preview(server, file, step("fit", "png")) for file in [photo, photo[:-20]])
    assert psnr(cut.pixels, whole.pixels) > 35


@needs_helper("rasterd-svg")
@needs_helper("rasterd-pdf")
def test_documents_get_previews(server):
    """Illustrator's files are PDFs with data of its own, which a page refers to."""
    red = "1 0 0 rg 0 0 120 80 re f"
    illustrator = pdf(red, page_entries="/PieceInfo<</Illustrator<</Private<<>>>>>>")
    for file in svg('<rect width="120" height="80" fill="red"/>'), pdf(red, ""), illustrator:
        image = preview(server, file, step("convert", "png"), step("fit", "png")).image
        assert image.size == (40, 27)
        assert image.convert("RGB").getcolors() == [(40 * 27, (255, 0, 0))]


def test_errors_are_in_imaginarys_form(server):
    for operation, status, words in [("fit", 415, "PostScript"), ("zoom", 400, "'zoom'")]:
        reply = preview(server, b"%!PS-Adobe-3.0\n", step(operation, "png"))
        assert reply.status == reply.json["status"] == status
        assert words in reply.json["message"]


def test_the_key_is_the_token(tmp_path):
    (tmp_path / "tokens").write_text("s3cret+/=\n")
    image = encode(scene(50, 50))
    with Daemon("cpu", "--token-file", tmp_path / "tokens") as daemon:
        assert preview(daemon, image, step("fit", "png"), key="s3cret+/=").status == 200
        assert preview(daemon, image, step("fit", "png"), key="wrong").json["status"] == 401
        missing = preview(daemon, image, step("fit", "png")).json
        assert missing["status"] == 401 and "preview_imaginary_key" in missing["message"]
        assert daemon.post("copy", image, key="s3cret+/=").status == 401
