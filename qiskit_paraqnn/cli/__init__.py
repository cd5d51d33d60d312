"""The `paraqnn` command. Each subcommand loads torch and Qiskit only once it needs them."""

from __future__ import annotations

import gc
import sys
from typing import Any

import click

from ..errors import ParaQNNError
from .analyze import analyze
from .measure import characterize, run
from .monitor import monitor
from .simulate import simulate
from .train import train

_INTERRUPTED = 130
_OBJECTS_BETWEEN_COLLECTIONS = 50_000


class _Commands(click.Group):
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        # The libraries make many lasting objects. Searching them for garbage as they load, and
        # again on exit, would take a fifth of a short command's time.
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        try:
            return super().__call__(*args, **kwargs)
        finally:
            gc.freeze()

    def invoke(self, ctx: click.Context) -> Any:
        from .console import printable, showing_warnings

        try:
            with showing_warnings():
                return super().invoke(ctx)
        except ParaQNNError as error:
            raise click.ClickException(printable(error)) from None
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            ctx.exit(_INTERRUPTED)
        except (click.ClickException, click.exceptions.Exit, BrokenPipeError):
            raise
        except Exception as error:
            if sys.flags.dev_mode:
                raise
            raise click.ClickException(
                f"Unexpected {printable(repr(error))}. Set PYTHONDEVMODE=1 to see where it arose."
            ) from error


@click.group(
    "paraqnn",
    cls=_Commands,
    commands=[run, characterize, monitor, analyze, train, simulate],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="qiskit-paraqnn")
def main() -> None:
    """Qubit coherence from measured data alone, with error bars and a verdict.

    Start with `paraqnn run rabi`, which needs no account.
    """
