"""Running a task over a command's inputs, and telling the user how it goes."""

import os
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import click

from segtool.cli.main import FAILED
from segtool.cli.options import Options, default_folder
from segtool.cli.terminal import Terminal, counted
from segtool.data.progress import Mapper, Progress
from segtool.data.record import Record
from segtool.errors import SegtoolError, SettingsError
from segtool.parallel.processes import ProcessPool
from segtool.parallel.workers import Pool, T, Work
from segtool.report.overview import class_name, least_sure, missing_outputs, stroke_advice
from segtool.runs.batch import Batch
from segtool.runs.failures import forget_deleted
from segtool.runs.task import Outcome, Task
from segtool.settings.resolve import to_mapping
from segtool.settings.root import Settings
from segtool.storage.inputs import Input, find_inputs, source_path
from segtool.storage.run_folder import RunFolder

if TYPE_CHECKING:
    from segtool.runs.summary import Summary

Describe: TypeAlias = Callable[[Record, RunFolder], str]  # an image's result in words
Data: TypeAlias = Callable[[Record], dict[str, Any]]  # and for --json

MOST_SHARES = 12  # on an image's line; the record has them all
MOST_FAILURES = 20  # in the closing list; each has had its own line, and the report has them all


@dataclass
class _Tally:
    """What a command says at its end, without the records of all its images."""

    done: int = 0
    skipped: int = 0
    incomplete: int = 0  # done, but for an extra output
    failed: list[Path] = field(default_factory=list)
    guided: Record | None = None  # any one, of a run whose classes come from strokes
    confidences: dict[str, float | None] = field(default_factory=dict)

    def add(self, image: Input, outcome: Outcome) -> None:
        if (record := outcome.record) is None:
            self.failed.append(image.path)
            return
        self.done += outcome.status == "done"
        self.skipped += outcome.status == "skipped"
        self.incomplete += bool(record.failed_outputs)
        if record.confusions:
            self.guided, self.confidences[record.name] = record, record.mean_confidence


def describe_classes(record: Record, folder: RunFolder) -> str:
    """Name the classes found, their shares, and where the result is."""
    shares = [f"{entry.share:.0%}" if not 0 < entry.share < 0.01 else "<1%" for entry in record.classes]
    if named := any(entry.name for entry in record.classes):
        shares = [f"{class_name(one.id, one.name)} {share}" for one, share in zip(record.classes, shares, strict=True)]
    listed = (", " if named else " ").join(shares[:MOST_SHARES]) + (" ..." if len(shares) > MOST_SHARES else "")
    mode = f" as {record.mode}" if record.mode else ""
    labels = next(file for file in record.files if file.startswith("labels/"))
    return f"{record.name}: {counted(record.k, 'class', 'es')} ({listed}){mode} -> {folder.root / labels}"


def run(
    task: Task,
    options: Options,
    stem: Path,
    describe: Describe = describe_classes,
    data: Data = to_mapping,
    base: Settings | None = None,
    images: list[Input] | None = None,
) -> None:
    """Do a task for every input, or for `images` if the command has found them already.

    Without -o, the run folder is named from `stem` and what differs from `base`.
    """
    terminal = open_terminal(options)
    folder = RunFolder(options["output"] or default_folder(stem, task.settings, options, base))
    images = images or find_images(options, terminal)
    batch = Batch(task, RunFolder(for_workers(folder.root, options)), options["overwrite"])
    tally, had_report = _Tally(), os.path.exists(folder.report)
    with closing(open_pool(options, terminal)) as pool:
        with terminal.bar(len(images)), closing(batch.run(images, pool)) as outcomes:
            for image, outcome in outcomes:
                _show(image, outcome, folder, describe, data, terminal)
                tally.add(image, outcome)
        if len(images) > 1:
            _sum_up(tally, terminal)
        if tally.guided:
            _advise(tally.guided, tally.confidences, terminal)
        # A call with one image leaves the report alone, so that a shell loop stays quick, unless it withdrew the page.
        refused = False
        if task.product == "labels" and (len(images) > 1 or (had_report and not os.path.exists(folder.report))):
            sources = {source_path(path) for path in tally.failed}
            work = partial(_write_report, overwrite=batch.overwrite and len(images) > 1, just_failed=sources)
            summary = run_one(pool, work, batch.folder)  # a worker has the libraries loaded
            _show_report(summary, folder, len(tally.failed), terminal)
            refused = bool(summary.refusals)
        elif task.product == "labels" and had_report and not tally.skipped:
            terminal.remark(
                f"summary.csv and report.html are out of date; `segtool report {folder.root}` rebuilds them"
            )
    if tally.failed or tally.incomplete or refused:
        click.get_current_context().exit(FAILED)


def open_terminal(options: Options) -> Terminal:
    """Return the terminal that -q, -v and --json ask for."""
    return Terminal(options["quiet"], options["verbose"], options["as_json"])


def open_pool(options: Options, terminal: Terminal) -> Pool:
    """Return the workers that -j or --scheduler asks for."""
    if options["scheduler"] is None:
        return ProcessPool(options["jobs"], terminal.progress)
    try:
        from segtool.parallel.cluster import ClusterPool
    except ImportError:
        raise SettingsError(
            '--scheduler needs Dask; in segtool\'s source folder, run pip install ".[cluster]"'
        ) from None
    return ClusterPool(options["scheduler"])


def find_images(options: Options, terminal: Terminal, *, names_matter: bool = True) -> list[Input]:
    """Return a command's images with their masks, and say what the search passed over."""
    found = find_inputs(options["inputs"], options.get("mask"), names_matter=names_matter)
    skipped = ", ".join(counted(number, kind) for kind, number in found.skipped.items())
    if not found.inputs:
        raise SettingsError(
            f"no images in {', '.join(options['inputs'])}" + (f"; skipped {skipped}" if skipped else "")
        )
    if all(image.problem and not os.path.lexists(image.path) for image in found.inputs):  # patterns without a match
        raise SettingsError(str(found.inputs[0].problem))
    if skipped:
        terminal.remark(f"skipped {skipped}")
    return [
        replace(image, path=for_workers(image.path, options), mask=image.mask and for_workers(image.mask, options))
        for image in found.inputs
    ]


def for_workers(path: Path, options: Options) -> Path:
    """A cluster's workers have other working folders than ours."""
    return path if options["scheduler"] is None else path.absolute()


def run_one(pool: Pool, work: Work[T], item: Any) -> T:
    """Run a job whose failure ends the command."""
    (result,) = pool.map(work, [item])
    if isinstance(result, SegtoolError):
        raise result
    return result


def _show(
    image: Input, outcome: Outcome, folder: RunFolder, describe: Describe, data: Data, terminal: Terminal
) -> None:
    record = outcome.record
    if record is None:
        terminal.error(str(outcome.reason))
        source = {"path": source_path(image.path)}
        terminal.result(None, {"status": "failed", "name": image.name, "source": source, "reason": outcome.reason})
    elif terminal.as_json:
        terminal.result(None, {"status": outcome.status, "run": str(folder.root), **data(record)})
    elif not terminal.quiet:
        asides = ["skipped: already done"] if outcome.status == "skipped" else []
        asides += record.notes
        asides += [f"{step} {seconds:.2f} s" for step, seconds in record.timings.items() if terminal.verbose]
        first, newline, rest = describe(record, folder).partition("\n")
        terminal.result(first + (f" [{'; '.join(asides)}]" if asides else "") + newline + rest, {})
    for missing in missing_outputs(record) if record else ():
        terminal.error(f"{image.path}: {missing}")
    terminal.advance()


def _sum_up(tally: _Tally, terminal: Terminal) -> None:
    failed, lacking = tally.failed, f" ({tally.incomplete:,} without an output)" if tally.incomplete else ""
    counts = f"{tally.done:,} done{lacking}, {tally.skipped:,} skipped as already done, {len(failed):,} failed"
    if not failed:
        terminal.remark(counts)
        return
    more = f", and {len(failed) - MOST_FAILURES:,} more" if len(failed) > MOST_FAILURES else ""
    terminal.error(f"{counts}: {', '.join(map(str, failed[:MOST_FAILURES]))}{more}")


def _advise(record: Record, confidences: dict[str, float | None], terminal: Terminal) -> None:
    """Say where more strokes would help."""
    ids, names = [entry.id for entry in record.classes], [entry.name for entry in record.classes]
    for line in stroke_advice(ids, names, record.confusions):
        terminal.remark(line)
    if doubtful := least_sure(confidences):
        terminal.remark(f"least sure: {', '.join(doubtful)}; paint there next")


def _write_report(
    folder: RunFolder, mapper: Mapper, progress: Progress, *, overwrite: bool, just_failed: set[str]
) -> "Summary":
    from segtool.runs.summary import write_report

    forget_deleted(folder, just_failed)
    return write_report(folder, overwrite)


def _show_report(summary: "Summary", folder: RunFolder, just_failed: int, terminal: Terminal) -> None:
    for refusal in summary.refusals:
        terminal.error(refusal)
    if summary.files:
        earlier = summary.failed - just_failed
        more = f", which also list {counted(earlier, 'failure')} from before" if earlier > 0 else ""
        *others, last = (str(folder.root / file) for file in reversed(summary.files))
        terminal.remark(f"see {', '.join(others)}{' and ' if others else ''}{last}{more}")
