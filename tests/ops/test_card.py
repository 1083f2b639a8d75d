"""A social card in one request: a portrait, an SVG logo, and a long title in three scripts."""

import base64
import json

import numpy as np
from document_files import svg
from harness import encode, form, largest_difference, needs_helper
from image_files import opened
from portraits import holds, kept_part, needs_face_data, needs_fonts, portrait

TITLE = "Pictures for every reader, in any script: हर पाठक के लिए तस्वीरें, ภาพสำหรับผู้อ่านทุกคน 🎉"
LOGO = svg(
    '<circle cx="12" cy="12" r="12" fill="#e4572e"/><path d="M9 6v12l10-6z" fill="#fff"/>',
    'viewBox="0 0 24 24"',
)
CARD = [
    {"op": "resize", "width": 1200, "height": 630, "fit": "cover", "gravity": "smart"},
    {"op": "blend", "scale": 0.1, "opacity": 1, "gravity": "northeast", "x": 40, "y": 40},
    {"op": "text", "text": TITLE, "font": "DejaVu Serif Bold", "size": 44, "width": 1080}
    | {"box": "102030", "padding": 20, "gravity": "southwest", "x": 40, "y": 30},
]


def make_card(daemon, photo):
    spec = {"ops": CARD, "outputs": [{"format": "png"}, {"format": "thumbhash"}]}
    request = form(image=photo, overlay=LOGO, spec=json.dumps(spec))
    return daemon.request("POST", f"/v1/pipeline?reply=json&device={daemon.device}", *request)


@needs_face_data
@needs_helper("rasterd-svg")
@needs_fonts("DejaVu Serif", "Noto Sans Devanagari", "Noto Sans Thai", "Noto Color Emoji")
def test_a_card(rasterd):
    reply = make_card(rasterd, encode(portrait((1200, 1800), (300, 200, 200)), "JPEG"))
    assert reply.json["warnings"] == []
    card = np.asarray(opened(base64.b64decode(reply.json["outputs"][0]["data"])))
    assert card.shape == (630, 1200, 3) and holds(kept_part(reply), (300, 200, 500, 467))

    # The logo is drawn at its final size, so the edge of its triangle is sharp.
    assert largest_difference(card[100, 1084:1086], [(228, 87, 46), (255, 255, 255)]) <= 1

    rows, columns = np.nonzero((card == (16, 32, 48)).all(2))
    assert (columns.min(), rows.max()) == (40, 599) and 800 < columns.max() < 1160
    title = card[rows.min() : 600, 40 : columns.max()].astype(int)
    assert 2 * 44 + 40 < len(title) < 4 * 44 + 40
    assert (title.min(2) == 255).mean() > 0.05
    assert (title[..., 0] - title[..., 2] > 100).sum() > 200  # The emoji has its own colours.


def test_thirty_two_sizes_of_an_avatar(rasterd):
    """Each output keeps two images in the workspace, which is the most that a plan can hold."""
    widths = range(400, 80, -10)
    avatar = "resize:width=64:height=64:fit=cover:gravity=smart,round,blend:mode=mask:scale=0.9"
    outputs = [{"ops": f"resize:width={width},{avatar}", "format": "png"} for width in widths]
    request = form(
        image=encode(portrait((900, 1200)), "JPEG"),
        overlay=encode(portrait((64, 64))),
        spec=json.dumps({"outputs": outputs}),
    )
    reply = rasterd.request("POST", f"/v1/pipeline?reply=json&device={rasterd.device}", *request)
    assert [(each["width"], each["channels"]) for each in reply.json["outputs"]] == [(64, 4)] * 32
