"""A title and sections of text, tables and figures, as one HTML file that needs nothing else."""

import base64
import io
import warnings
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import matplotlib
import pandas as pd
from jinja2 import Environment
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.text import Text

from bci_zs.io.atomic import atomic_path

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#56b4e9", "#d55e00", "#e69f00", "#009e73", "#cc79a7")
GREY = "#6b7480"
WIDTH_INCHES = 9.6


@dataclass(frozen=True)
class Headline:
    """Figures to read first, side by side, each a (label, value, detail)."""

    cards: Sequence[tuple[str, str, str]]


@dataclass(frozen=True)
class Bars:
    """A named value per row, drawn as bars from 0 to `top` with a line at `mark`."""

    values: pd.Series
    top: float = 100.0
    mark: float | None = None
    decimals: int = 1


@dataclass(frozen=True)
class Section:
    """Strings are paragraphs, shown as text and never as markup. A table is shown without its index."""

    heading: str
    parts: Sequence[str | pd.DataFrame | Figure | Headline | Bars]
    warning: bool = False


def write_page(path: Path, title: str, sections: Sequence[Section]) -> None:
    environment = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters.update(kind=lambda part: type(part).__name__, picture=_picture, cell=_cell)
    environment.tests["figure"] = lambda part: isinstance(part, Figure)
    template = environment.from_string(files(__package__).joinpath("page.html").read_text(encoding="utf-8"))
    with atomic_path(path) as scratch:
        scratch.write_text(template.render(title=title, sections=sections), encoding="utf-8")


def figure_style() -> AbstractContextManager[None]:
    """The reports' look. Draw inside it: `with figure_style(): ...`"""
    return matplotlib.rc_context(
        {
            "axes.edgecolor": "#c5cad1",
            "axes.grid": True,
            "axes.axisbelow": True,
            "axes.prop_cycle": cycler(color=COLOURS),
            "axes.spines.right": False,
            "axes.spines.top": False,
            "axes.titlesize": 10,
            "figure.constrained_layout.use": True,
            "font.sans-serif": ["Helvetica", "Arial", "Liberation Sans", "DejaVu Sans"],
            "font.size": 9.5,
            "grid.color": "#eceef1",
            "legend.frameon": False,
            "svg.fonttype": "none",
            "svg.hashsalt": "bci-zs",
            "text.parse_math": False,
            "xtick.color": GREY,
            "ytick.color": GREY,
        }
    )


def _picture(figure: Figure) -> str:
    for text in figure.findobj(Text):
        text.set_parse_math(False)
    svg = io.BytesIO()
    with figure_style(), warnings.catch_warnings():
        warnings.filterwarnings(
            "ignore", "Glyph .* missing"
        )  # the browser draws the text, with its own fonts
        figure.savefig(svg, format="svg", dpi=150, metadata={"Date": None, "Creator": None, "Type": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode("ascii")


def _cell(value: object) -> str:
    if isinstance(value, float):
        return "–" if pd.isna(value) else f"{value:.{1 if abs(value) >= 10 else 2}f}"
    return "–" if value is None else str(value)
