"""index.html: one file that needs nothing else."""

import base64
import hashlib
import re
from functools import cache
from importlib.resources import files
from urllib.parse import quote

import jinja2
from markupsafe import Markup, escape
from msgspec.structs import asdict

from verify.distributions.distribution import CONDITIONS
from verify.report import run_tables, text
from verify.report.concerns import change
from verify.report.contents import Contents, slug
from verify.report.headline import headline
from verify.study.jobs import replay

_MOST_ROWS = 1000  # in a table


def page(contents: Contents, manual: str) -> str:
    """`manual` is the address of the folder docs/."""
    results = contents.results
    script = (files(__package__) / "templates" / "tables.js").read_text(encoding="utf-8")
    rows = contents.tables["laws"].rows if results.laws else []
    listed = [row[0].text for row in rows[:_MOST_ROWS]]
    return _template().render(
        asdict(results),
        results=results,
        top=headline(results),
        contents=contents,
        tables=contents.tables,
        anchors={name: f"law-{slug(name)}" for name in listed}
        | {name: f"plots-{slug(name)}" for name in contents.drawn},
        most_rows=_MOST_ROWS,
        conditions=CONDITIONS,
        signs=run_tables.SIGNS,
        manual=manual,
        script=Markup(script),
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        replay=replay,
        text=text,
        change=change,
    )


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"pm": text.with_error, "maths": _maths, "src": _source, "slug": slug}
    return environment.get_template("index.html")


def _source(svg: str) -> Markup:
    """A quoted address. As an image, each plot is a document of its own, so no two share an id."""
    return Markup("'data:image/svg+xml,{}'").format(Markup(quote(svg, safe=' "<>=/:;,()')))


def _maths(sentence: str) -> Markup:
    """The harness's own plain-text formulas, typeset."""
    html = text.POWER_OF_TEN.sub(r"10<sup>\1</sup>", str(escape(sentence)))
    html = re.sub(r"\b([CLR])_n\b", r"\1<sub>n</sub>", html)
    html = html.replace("n = ", "n&nbsp;=&nbsp;")
    return Markup(html.replace("&lt;=", "≤").replace("&gt;=", "≥"))
