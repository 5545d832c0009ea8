"""Templates into HTML. Every value is escaped, so users' text stays text."""

import re
from functools import cache
from operator import getitem
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from rareclass.report.axes import UNIT, Axis, polyline


def render(template: str, *, standalone: bool, **values: Any) -> str:
    """A whole page, or else a part of one that leaves the rest of a notebook alone."""
    return _environment().get_template(template).render(standalone=standalone, **values)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("rareclass.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(Axis=Axis, UNIT=UNIT, polyline=polyline, zip=zip)
    environment.filters.update(
        fixed="{:.3f}".format,
        signed=lambda number: f"{number:+.3f}".replace("-", "−"),
        short="{:g}".format,
        whole="{:,}".format,
        percent=lambda share: f"{100 * share:.3g}%",
        p_value=lambda p: "< 0.001" if p < 0.001 else f"{p:.3f}",
        counted=lambda count, noun: f"{count:,} {noun}{'' if count == 1 else 's'}",
        heading=lambda text: text[:1].upper() + text[1:],
        breakable=_breakable,
        item=getitem,
        place=lambda value, axis: axis.at(value),
    )
    return environment


def _breakable(name: str) -> Markup:
    """A long name may wrap after a plus or an underscore. `join` escapes the parts."""
    return Markup("<wbr>").join(re.split("(?<=[+_])", name))
