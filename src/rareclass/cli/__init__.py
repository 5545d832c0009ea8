"""The `rareclass` command. Each command imports what it needs when it runs, for a quick start."""

import gc
import io
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from rareclass.cli.compare import compare
from rareclass.cli.demo import demo
from rareclass.cli.methods import methods
from rareclass.cli.predict import predict
from rareclass.cli.profile import profile
from rareclass.cli.resample import resample
from rareclass.cli.stopping import stoppable
from rareclass.cli.train import train


class _Command(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        """Without the Python type that Typer puts after an argument, as in `FILE <path>`."""
        write = formatter.write_dl
        formatter.write_dl = lambda rows: write([(n.partition(" <")[0], text) for n, text in rows])
        super().format_options(ctx, formatter)


app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (demo, profile, compare, resample, train, predict, methods):
    app.command(cls=_Command)(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"rareclass {version('rareclass')}")
        raise typer.Exit


@app.callback()
def _rareclass(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Classification where the class that matters is rare."""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A label that the terminal cannot show must not cost the results.
        sys.stdout.reconfigure(errors="backslashreplace")
    # Imports make a million lasting objects. Searching them for garbage, as they come and again
    # on the way out, takes a quarter of a short command's time.
    gc.set_threshold(100_000)
    try:
        with stoppable():
            app(prog_name="rareclass")
    finally:
        gc.freeze()
