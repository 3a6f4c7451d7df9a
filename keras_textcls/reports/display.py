"""Showing users' text as text: never as HTML, Rich markup or terminal control codes."""

import functools
import re
from typing import Any

import jinja2
from rich.console import Console, RenderableType
from rich.text import Text

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(value: Any) -> str:
    return _CONTROL.sub("\ufffd", str(value).replace("\r\n", "\n"))


def plain(value: Any, style: str = "") -> Text:
    """A cell or a piece of a line for Rich."""
    return Text(printable(value), style)


def as_string(renderable: RenderableType) -> str:
    console = Console(width=100, color_system=None, force_jupyter=False)
    with console.capture() as capture:
        console.print(renderable)
    return capture.get().rstrip()


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("keras_textcls.reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"percent": "{:.1%}".format, "count": "{:,}".format, "text": printable}
    return environment
