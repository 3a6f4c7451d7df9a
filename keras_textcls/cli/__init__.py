"""The `keras-textcls` command: arguments and printing only."""

import os
import sys
import textwrap
import warnings
from typing import Annotated, Any

import typer

from keras_textcls import __version__
from keras_textcls.cli import (
    deploying,
    inspecting,
    label_page,
    labelling,
    learning,
    maintaining,
    predicting,
    using,
)
from keras_textcls.cli.flags import with_flag_groups
from keras_textcls.cli.terminal import DEBUG_VARIABLE, say

# Typer's base of usage errors, which is Click's in the versions that do not bring their own.
_USAGE_ERROR: Any = next(x for x in typer.BadParameter.__mro__ if x.__base__ is Exception)

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for _command in (
    inspecting.inspect,
    label_page.label,
    learning.train,
    learning.tune,
    using.evaluate,
    predicting.predict,
    using.explain,
    using.phrases,
    labelling.review,
    labelling.suggest,
    using.compare,
    maintaining.calibrate,
    maintaining.monitor,
    maintaining.relabel,
    deploying.export,
):
    app.command()(with_flag_groups(_command))


@app.callback(invoke_without_command=True)
def _start(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Train, explain and export text classifiers. To try: keras-textcls train sample -o m.keras"""
    if version or context.invoked_subcommand is None:
        print(__version__ if version else context.get_help())
        raise typer.Exit


def main(arguments: list[str] | None = None) -> int:
    """Run a command. A user's mistake gets one line on standard error, and a non-zero status."""
    with warnings.catch_warnings():
        warnings.showwarning = _show_warning
        try:
            return app(arguments, "keras-textcls", standalone_mode=False) or 0
        except _USAGE_ERROR as error:
            say(f"Error: {error.format_message()}")
            return error.exit_code
        except Exception as error:
            if os.environ.get(DEBUG_VARIABLE):
                raise
            say(" ".join(["Error:", _describe(error), *getattr(error, "__notes__", ())]))
            return 1


def _describe(error: Exception) -> str:
    if isinstance(error, ValueError | OSError | ImportError):
        return str(error)
    details = textwrap.shorten(str(error), 300)
    return f"{type(error).__name__}: {details} (set {DEBUG_VARIABLE}=1 for the traceback)"


def _show_warning(message: Warning | str, category: type[Warning], *where: Any, **_: Any) -> None:
    if category is UserWarning or sys.warnoptions:
        say(f"Note: {message}")
