"""Messages and progress. Results go to stdout; everything else goes to stderr."""

from __future__ import annotations

import re
import shutil
import sys
import time
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

_SECONDS_BETWEEN_LOG_LINES = 5


def printable(text: object) -> str:
    """Disarm text from a file, whose control characters could rewrite the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]", " ", str(text))


def say(message: object) -> None:
    """Tell the user something at once, without touching stdout."""
    # Through sys.stderr, which a progress bar redirects to the line above itself.
    print(printable(message), file=sys.stderr, flush=True)


def results_console() -> Console:
    """Return a console for stdout, wide enough that no number is broken across lines."""
    if hasattr(sys.stdout, "reconfigure"):
        # A pipe on Windows may have no "σ".
        sys.stdout.reconfigure(errors="replace")
    width = max(shutil.get_terminal_size().columns, 160)
    return Console(markup=False, highlight=False, emoji=False, width=width)


@contextmanager
def showing_warnings() -> Iterator[None]:
    """Show each warning as one line, without the source code that raised it."""

    def show(message: Warning | str, *details: Any, **more: Any) -> None:
        say(f"Warning: {message}")

    with warnings.catch_warnings():
        warnings.showwarning = show
        yield


@contextmanager
def progress() -> Iterator[Callable[[str, int, int], None]]:
    """Yield a function of a step's name, the items done and their total.

    A terminal gets a bar. A log gets a line for each step with several items, and more when slow.
    """
    if not sys.stderr.isatty():
        yield _log_progress()
        return
    columns = (
        TextColumn("{task.description}"),
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
    )
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Starting", total=1)
        yield lambda step, done, total: bar.update(
            task, description=step, completed=done, total=total
        )


def _log_progress() -> Callable[[str, int, int], None]:
    last: dict[str, float] = {}

    def log(step: str, done: int, total: int) -> None:
        now = time.monotonic()
        if total > 1 and (step not in last or now - last[step] > _SECONDS_BETWEEN_LOG_LINES):
            last[step] = now
            say(f"{step}: {done} of {total} done" if done else f"{step}: {total} to do")

    return log


@contextmanager
def job_progress(is_hardware: bool) -> Iterator[Callable[[Mapping[str, str]], None]]:
    """Yield a function of each job's status. A device's changes of status stay on the screen."""
    known: dict[str, str] = {}
    with progress() as report:

        def update(statuses: Mapping[str, str]) -> None:
            for job_id, status in statuses.items():
                if is_hardware and known.get(job_id) != status:
                    say(f"{time.strftime('%H:%M:%S')} job {job_id}: {status.lower()}")
            known.update(statuses)
            done = sum(status in ("DONE", "ERROR", "CANCELLED") for status in statuses.values())
            report("Waiting for IBM" if is_hardware else "Simulating", done, len(statuses))

        yield update
