"""The entry point: which commands there are, and how a process ends."""

import errno
import io
import os
import sys
from contextlib import suppress
from importlib import import_module
from typing import Any, NoReturn

import click

from segtool.errors import SegtoolError, SettingsError, explain
from segtool.version import VERSION

FAILED, WRONG_USAGE, INTERRUPTED, BROKEN_PIPE = 1, 2, 130, 141

# Kept here so that listing the commands imports none of them.
COMMANDS = {
    "segment-pdc": "Find flat classes by parametric distributional clustering.",
    "segment-hier": "Find a tree of nested segmentations.",
    "segment-guided": "Find the classes that you painted with a few strokes.",
    "validate": "Show which numbers of classes are stable.",
    "features": "Write channels and site histograms.",
    "fit": "Find one set of classes for many images.",
    "apply": "Label images with the classes of a model.",
    "score": "Compare labels with ground truth.",
    "report": "Rebuild a run's summary.csv and report.html.",
    "config": "Print the resolved settings as commented YAML.",
}
EPILOG = """\b
Examples:
  segtool segment-pdc photo.jpg -k 3
  segtool segment-hier photos/ --levels stable

\b
Exit status: 0 all done; 1 some image failed and the rest are done;
2 wrong usage or settings, nothing done; 130 interrupted."""


class _Commands(click.Group):
    """Imports a command when it is called, and turns each error into one line and an exit status."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        return import_module(f"segtool.cli.{cmd_name.replace('-', '_')}").command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        if args[0] not in COMMANDS and not args[0].startswith("-") and not ctx.resilient_parsing:
            from difflib import get_close_matches

            close = get_close_matches(args[0], COMMANDS, n=2, cutoff=0.45)
            advice = f"did you mean {' or '.join(close)}?" if close else f"choose from {', '.join(COMMANDS)}"
            raise SettingsError(f"{args[0]} is no command; {advice}")
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> None:
        try:
            super().invoke(ctx)
            sys.stdout.flush()
        except click.exceptions.Exit:
            raise
        except click.ClickException as error:
            _stop(ctx, error.format_message(), error.exit_code)
        except SegtoolError as error:
            _stop(ctx, str(error), WRONG_USAGE if isinstance(error, SettingsError) else FAILED)
        except Exception as error:
            if _is_closed_pipe(error):
                ctx.exit(BROKEN_PIPE)
            import logging

            logging.getLogger("segtool").info("the failure in full", exc_info=True)
            _stop(ctx, explain(error), FAILED)
        except KeyboardInterrupt:
            click.echo("\ninterrupted; what was finished is kept", err=True)
            ctx.exit(INTERRUPTED)


def _is_closed_pipe(error: Exception) -> bool:
    """Windows reports one as an invalid argument."""
    if sys.platform == "win32" and isinstance(error, OSError) and error.errno == errno.EINVAL:
        return error.filename is None
    return isinstance(error, BrokenPipeError)


def _stop(ctx: click.Context, message: str, status: int) -> NoReturn:
    from segtool.cli.terminal import complain

    complain(message)
    ctx.exit(status)


@click.group(cls=_Commands, epilog=EPILOG, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(VERSION, message="segtool %(version)s")
def cli() -> None:
    """Segment images by colour and texture, with no training data."""


def main() -> NoReturn:
    """Run a command as the whole life of this process."""
    for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ[variable] = "1"  # before numpy loads, so that its threads are never started
    sys.stdout = sys.stdout or open(os.devnull, "w")  # noqa: PTH123, SIM115  # it is None after `>&-`
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows has an encoding without the help's λ
        sys.stdout.reconfigure(errors="backslashreplace")
    status: Any = 0
    try:
        cli(prog_name="segtool")
    except SystemExit as ending:
        status = ending.code
    except KeyboardInterrupt:
        status = INTERRUPTED
    except OSError as error:  # the help, or an error's own line, could not be printed
        status = FAILED
        with suppress(OSError):
            click.echo(f"error: {explain(error)}", err=True)
    with suppress(OSError):
        sys.stdout.flush()
    os._exit(status or 0)  # every file is closed, and Python's own clearing up would only take time
