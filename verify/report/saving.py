"""A figure that knows its data, and can be saved as SVG or PDF with any name on it."""

import io
import warnings
from functools import cache
from typing import Any, NamedTuple
from xml.etree import ElementTree

import matplotlib
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager, get_font
from matplotlib.text import Text
from numpy.typing import ArrayLike

from verify.report.text import MARK

_FONT = "DejaVu Sans"  # it comes with matplotlib
_METADATA = ("Date", "Creator", "Format", "Type")  # each is left out
_SVG = "http://www.w3.org/2000/svg"

ElementTree.register_namespace("", _SVG)
ElementTree.register_namespace("xlink", "http://www.w3.org/1999/xlink")

STYLE: Any = {
    "font.size": 9.5,
    "font.sans-serif": [_FONT],
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#777777",
    "legend.frameon": False,
    "legend.fontsize": 8.5,
    "legend.handlelength": 1.6,
    "legend.handletextpad": 0.5,
    "legend.columnspacing": 1.0,
    "legend.labelspacing": 0.3,
    "lines.linewidth": 1.4,
    "lines.markersize": 3.5,
    "text.parse_math": False,  # a law's name may hold a $
    "svg.fonttype": "none",
    "svg.hashsalt": "knn-verify",
}


class Series(NamedTuple):
    """NaN stands where there is no x, no y or no error."""

    name: str
    x: ArrayLike
    y: ArrayLike
    error: ArrayLike


class Plot(Figure):
    """A notebook shows it without pyplot."""

    def __init__(self, *given: Any, **named: Any) -> None:
        super().__init__(*given, **named)
        self.x_name, self.y_name, self.series = "x", "y", list[Series]()

    def _repr_svg_(self) -> str:
        return as_svg(self)


def as_svg(figure: Figure) -> str:
    text = io.StringIO()
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph |Matplotlib currently does not support")
        figure.savefig(text, format="svg", metadata=dict.fromkeys(_METADATA))
    return _compact(text.getvalue())


def as_pdf(figure: Figure) -> bytes:
    """An SVG is drawn in its viewer's fonts. Here, a sign that no font has becomes a box."""
    for label in figure.findobj(Text):
        label.set_text("".join(sign if _font_with(sign) else "□" for sign in label.get_text()))
    with matplotlib.rc_context(STYLE):
        stamp = {"CreationDate": None, "Creator": MARK}
        figure.savefig(data := io.BytesIO(), format="pdf", metadata=stamp)
    return data.getvalue()


def find_fonts(figure: Figure) -> None:
    """Give each text the installed fonts that it needs, such as one for Chinese."""
    for label in figure.findobj(Text):
        if others := {font for sign in label.get_text() if (font := _font_with(sign))} - {_FONT}:
            label.set_fontfamily([_FONT, *sorted(others), "sans-serif"])


def _compact(svg: str) -> str:
    """A page holds hundreds of plots. Spare it idle digits, unused ids and repeated styles."""

    def rounded(words: str) -> str:
        return " ".join(w if w.isalpha() else f"{round(float(w), 2):g}" for w in words.split())

    root = ElementTree.fromstring(svg)
    for part in root.iter():
        part.attrib |= {key: rounded(part.attrib[key]) for key in "xyd" if key in part.attrib}
        if part.tag == f"{{{_SVG}}}g":
            part.attrib.pop("id", None)
            markers = part.findall(f"{{{_SVG}}}use[@style]")
            if len(markers) == len(part) and len({m.attrib["style"] for m in markers}) == 1:
                part.attrib["style"] = {marker.attrib.pop("style") for marker in markers}.pop()
    return f"<!-- {MARK} -->{' '.join(ElementTree.tostring(root, 'unicode').split())}"


@cache
def _font_with(sign: str) -> str | None:
    if sign.isascii():
        return _FONT
    upright = (f for f in fontManager.ttflist if f.style == "normal" and "Last" not in f.name)
    fonts = sorted(upright, key=lambda font: (font.name != _FONT, font.name))
    return next((f.name for f in fonts if get_font(f.fname).get_char_index(ord(sign))), None)
