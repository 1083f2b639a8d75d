"""Makes the bodies of batches, and reads their replies."""

import io
import json
import tarfile

import numpy as np
from PIL import Image

MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)

# The recipe of docs/models.md.
CLASSIFIER = {
    "ops": "resize:shorter=256:filter=bilinear,crop:width=224:height=224:rounding=even",
    "format": "npy",
    "dtype": "float16",
    "layout": "chw",
    "mean": ",".join(map(str, MEAN)),
    "std": ",".join(map(str, STD)),
}


def classifier_levels(tensor):
    """Undoes the recipe's normalising and layout."""
    return 255 * (np.moveaxis(np.asarray(tensor, float), -3, -1) * STD + MEAN)


def classifier_by_pillow(image):
    """The Pillow calls that torchvision's Resize(256) and CenterCrop(224) make."""
    width, height = (int(256 * side / min(image.size)) for side in image.size)
    left, top = round((width - 224) / 2), round((height - 224) / 2)
    resized = image.convert("RGB").resize((width, height), Image.Resampling.BILINEAR)
    return np.asarray(resized.crop((left, top, left + 224, top + 224)))


def tar_of(files, format=tarfile.PAX_FORMAT):
    """`files` maps names to contents, or is a list of such pairs."""
    body = io.BytesIO()
    with tarfile.open(fileobj=body, mode="w", format=format) as tar:
        for name, content in files.items() if isinstance(files, dict) else files:
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return body.getvalue()


def untar(reply):
    """The metadata's `images`, and the results by name."""
    assert reply.status == 200, reply.body[:400]
    with tarfile.open(fileobj=io.BytesIO(reply.body)) as tar:
        files = {member.name: tar.extractfile(member).read() for member in tar}
    return json.loads(files.pop("meta.json"))["images"], files


def array_of(reply):
    assert reply.status == 200, reply.body[:400]
    return np.load(io.BytesIO(reply.body))
