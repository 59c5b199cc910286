import base64
import re
from xml.etree import ElementTree

import pandas as pd
from matplotlib.figure import Figure

from calibration.report.page import Bars, Headline, Section, write_page

AWKWARD = r"<b>$\nosuch{$ & 猫</b>"


def test_names_stay_text_everywhere_and_nothing_is_fetched(tmp_path):
    figure = Figure()
    figure.subplots().bar([AWKWARD], [1])
    parts = [
        AWKWARD,
        pd.DataFrame({AWKWARD: [AWKWARD]}),
        Bars(pd.Series({AWKWARD: 70.0}), mark=50),
        Headline([(AWKWARD,) * 3]),
        figure,
    ]
    write_page(tmp_path / "page.html", AWKWARD, [Section(AWKWARD, parts)])
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "<b>$" not in page
    assert page.count(r"&lt;b&gt;$\nosuch{$ &amp; 猫&lt;/b&gt;") == 11
    (source,) = re.findall(r'(?:src|href)="([^"]*)"', page)
    svg = ElementTree.fromstring(base64.b64decode(source.removeprefix("data:image/svg+xml;base64,")))
    assert AWKWARD in svg.itertext()
