"""Makes SVG and PDF files."""

import base64


def svg(content, attributes='width="120" height="80"', prolog="") -> bytes:
    spaces = 'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'
    return f"{prolog}<svg {spaces} {attributes}>{content}</svg>".encode()


def data_url(media_type, file):
    return f"data:{media_type};base64,{base64.b64encode(file).decode()}"


def pdf(*contents, size=(120, 80), page_entries="", trailer_entries="") -> bytes:
    """A page for each content stream. They know Helvetica, which is not embedded, as /F."""
    kids = " ".join(f"{3 + 2 * i} 0 R" for i in range(len(contents)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Count {len(contents)}/Kids[{kids}]>>",
    ]
    for content in contents:
        objects += [
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 {size[0]} {size[1]}]{page_entries}"
            "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
            f"/Contents {len(objects) + 2} 0 R>>",
            f"<</Length {len(content)}>>stream\n{content}\nendstream",
        ]
    file, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        table += f"{len(file):010} 00000 n \n"
        file += f"{number} 0 obj\n{body}\nendobj\n"
    trailer = f"trailer<</Size {len(objects) + 1}/Root 1 0 R{trailer_entries}>>"
    return f"{file}{table}{trailer}\nstartxref\n{len(file)}\n%%EOF\n".encode()
