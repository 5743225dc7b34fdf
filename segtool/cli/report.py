"""segtool report."""

from pathlib import Path

import click

from segtool.cli import options
from segtool.errors import SettingsError


@click.command("report", epilog=options.examples("segtool report segtool-out/pdc-k3"))
@click.argument("run", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--overwrite", is_flag=True, help="Replace them even if they were changed, or are not segtool's.")
@options.as_json
@click.option("-q", "--quiet", is_flag=True, help="Print only errors.")
def command(run: Path, overwrite: bool, as_json: bool, quiet: bool) -> None:
    """Rebuild summary.csv and report.html from the records of a run.

    RUN is a folder that a segmenting command or apply wrote. The page opens in any browser, with no server.
    """
    from segtool.cli.main import FAILED
    from segtool.cli.terminal import Terminal
    from segtool.runs.summary import write_report
    from segtool.storage.run_folder import RunFolder

    folder, terminal = RunFolder(run), Terminal(quiet, False, as_json)
    if not folder.is_run() or not (folder.records().is_dir() or folder.failures.is_dir()):
        inner = sorted(records.parent for records in run.glob("*/records") if RunFolder(records.parent).is_run())
        advice = f"name a run, such as {inner[0]}" if inner else "name a folder that a segmenting command wrote"
        raise SettingsError(f"{run} holds no segmented images; {advice}")
    summary = write_report(folder, overwrite)
    problems = [*(failure.reason for failure in summary.unreadable), *summary.refusals]
    for problem in problems:
        terminal.error(problem)
    files = {Path(file).stem: str(run / file) for file in reversed(summary.files)}
    text = f"{summary.done:,} done, {summary.failed:,} failed -> {', '.join(files.values()) or 'nothing written'}"
    terminal.result(text, {"done": summary.done, "failed": summary.failed, **files})
    if problems:
        click.get_current_context().exit(FAILED)
