"""The chart shows what the report says."""

from xml.etree import ElementTree

import pytest

from bench import chart

REPORT = """
| Workload | rasterd | Peer | Multiple |
|---|---|---|---|
| phone | **1,000** | libvips | 2.50x |
| thumb | **8,000** | libvips | 20.0x (19.0 to 23.0) |
| small | **9,000** | Pillow |  |

| Workload | rasterd | Multiple |
|---|---|---|
| thumb | **400** | 1.00x |
"""


def test_bars_are_to_scale_and_come_from_the_first_table():
    svg = ElementTree.fromstring(chart.draw(REPORT, "<Cores> & a card"))
    thumb, phone = (float(bar.get("width")) for bar in svg.findall("{*}rect"))
    assert thumb / phone == pytest.approx(8)
    assert {"20×", "8,000/s", "2.5×", "1,000/s", "<Cores> & a card"} <= set(svg.itertext())


def test_a_report_without_multiples_is_refused():
    with pytest.raises(ValueError, match="thumb"):
        chart.draw("Nothing was measured.", "A machine")
