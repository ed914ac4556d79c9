"""The `panelscale` command."""

import io
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from panelscale import __version__
from panelscale.errors import InputError
from panelscale.progress import say

if TYPE_CHECKING:
    from cyclopts import App

BAD_INPUT, INTERRUPTED = 2, 130

# A command's module is imported only when it runs, so the summaries for --help are kept here.
_COMMANDS = {
    "start:start": "Open the home page in the browser, and do the rest by clicking.",
    "analyze:analyze": "Run every analysis that the data allow, and write a report.",
    "example:example": "List the examples, or write one here.",
    "simulate:simulate": "Write a simulated study whose truth is known.",
    "plan:plan": "Work out how many cases, raters and comparisons a study needs.",
    "next:next_": "Choose the most useful pairs to ask next.",
    "reference:reference": "Save a fitted scale, to place new cases on later.",
    "place:place": "Place new cases on a saved scale.",
    "scale:scale": "Design a grading scale from comparisons.",
    "demo:demo": "Try a ready study in the browser.",
    "study:study": "Collect judgements in the browser.",
}


def build_app() -> "App":
    from cyclopts import App, Parameter

    app = App(
        name="panelscale",
        help="Turn experts' grades and paired comparisons into measurements.",
        help_format="plaintext",
        version=__version__,
        suppress_keyboard_interrupt=False,
        default_parameter=Parameter(negative_iterable=(), negative_none=()),
    )
    for order, (target, summary) in enumerate(_COMMANDS.items()):
        name = target.split(":")[0]
        app.command(f"panelscale.cli.{target}", name=name, help=summary, sort_key=order)
    return app


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    try:
        return _run(arguments)
    except KeyboardInterrupt:
        say("Stopped.")
        return INTERRUPTED


def _run(arguments: Sequence[str] | None) -> int:
    # Libraries load only from here on, so that Ctrl-C is as quiet at the start as later.
    from cyclopts import CycloptsError

    if isinstance(sys.stdout, io.TextIOWrapper):
        # A name that the console cannot show must not cost the user their results.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return build_app()(
            arguments,
            print_error=False,
            exit_on_error=False,
            result_action="return_int_as_exit_code_else_zero",
        )
    except (InputError, CycloptsError) as error:
        say(f"Error: {error}")
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        say(f"Error: {place}{error.strerror or error}.")
    except MemoryError:
        say("Error: This computer ran out of memory. Try fewer questions or cases at a time.")
    return BAD_INPUT
