"""Lines and progress bars. Results go to stdout, and everything else to stderr."""

import json
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from segtool.report.text import readable

BAR_DELAY = 0.5  # seconds; quicker work needs no bar
CONTROLS = {code: f"\\x{code:02x}" for code in (*range(32), 127) if chr(code) != "\n"}


def echo(text: str, *, err: bool = False) -> None:
    """Print text that may hold any file name."""
    encoding = (sys.stderr if err else sys.stdout).encoding or "utf-8"
    click.echo(readable(text).translate(CONTROLS).encode(encoding, "backslashreplace").decode(encoding), err=err)


def complain(message: str) -> None:
    """Print an error, on one line."""
    echo("error: " + message.replace("\n", "\\n"), err=True)


def counted(number: int, noun: str, plural: str = "s") -> str:
    """Return `1 image` or `2 images`."""
    return f"{number:,} {noun}{'' if number == 1 else plural}"


class Terminal(logging.Handler):
    """What one command shows, by its -q, -v and --json."""

    def __init__(self, quiet: bool, verbose: bool, as_json: bool) -> None:
        super().__init__()
        self.quiet, self.verbose, self.as_json = quiet, verbose, as_json
        self._bar: Any = None
        self._images = 0
        self._told: set[str] = set()
        logger = logging.getLogger("segtool")
        logger.handlers = [self]
        logger.setLevel(logging.INFO if verbose else logging.ERROR if quiet else logging.WARNING)

    def result(self, text: str | None, data: dict[str, Any]) -> None:
        """Show a result, as text or as one line of JSON."""
        if self.as_json:
            self._line(json.dumps(data, allow_nan=False), err=False)
        elif text and not self.quiet:
            self._line(text, err=False)

    def remark(self, text: str) -> None:
        """Show something that is neither a result nor an error."""
        if not self.quiet:
            self._line(text, err=True)

    def error(self, message: str) -> None:
        """Show an error after which the work goes on."""
        self._clear()
        complain(message)

    def emit(self, record: logging.LogRecord) -> None:
        """Show a log message, once however many workers send it."""
        if (text := self.format(record)) not in self._told:
            self._told.add(text)
            self.remark(text)

    @contextmanager
    def bar(self, images: int) -> Iterator[None]:
        """Show a bar over several images, or over each stage of one."""
        self._images = images
        if not self.quiet and sys.stderr.isatty():
            self._bar = _new_bar("", images, " images")
        try:
            yield
        finally:
            if self._bar is not None:
                self._bar.close()
                self._bar = None

    def progress(self, stage: str, done: int, total: int) -> None:
        """Show how far an image has got."""
        if self._bar is None:
            return
        if self._images > 1:
            self._bar.set_postfix_str(f"{stage} {done}/{total}", refresh=False)
            self._bar.update(0)
            return
        if (self._bar.desc, self._bar.total) != (stage, total):
            self._bar.close()
            self._bar = _new_bar(stage, total, "")
        self._bar.update(done - self._bar.n)

    def advance(self) -> None:
        """Count one more image as finished."""
        if self._bar is not None and self._images > 1:
            self._bar.update()

    def _line(self, text: str, err: bool) -> None:
        self._clear()
        echo(text, err=err)

    def _clear(self) -> None:
        if self._bar is not None:
            self._bar.clear()


def _new_bar(stage: str, total: int, unit: str) -> Any:
    from tqdm import tqdm

    tqdm.monitor_interval = 0  # no thread, since workers are forked from this process
    return tqdm(desc=stage, total=total, unit=unit, delay=BAR_DELAY, leave=False, miniters=0)
