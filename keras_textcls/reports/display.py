"""Showing users' text as text: never as HTML, Rich markup or terminal control codes."""

import functools
from collections.abc import Sequence
from typing import Any

import jinja2
from rich.console import Console, Group, RenderableType
from rich.text import Text

from keras_textcls.data.formulas import without_controls


class Shown:
    """A result that prints as lines and tables, and draws itself in a notebook.

    Attributes:
        macro: The one in `parts.html` that draws it.
    """

    macro = "result"

    def parts(self) -> Sequence["str | Shown"]:
        """Its lines and the results that it holds, in order. The first line is the verdict."""
        raise NotImplementedError

    def __rich__(self) -> RenderableType:
        first, *rest = self.parts()
        return Group(
            plain(first, "bold"), *(plain(x) if isinstance(x, str) else Group("", x) for x in rest)
        )

    def __repr__(self) -> str:
        return as_string(self)

    def _repr_html_(self) -> str:
        return render("notebook.html", value=self)


def plain(value: Any, style: str = "") -> Text:
    """A cell or a piece of a line for Rich."""
    return Text(without_controls(value), style)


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
    environment.filters |= {
        "percent": "{:.1%}".format,
        "count": "{:,}".format,
        "text": without_controls,
    }
    return environment
