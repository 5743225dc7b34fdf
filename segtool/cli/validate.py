"""segtool validate."""

import math
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import click

from segtool.cli import options
from segtool.data.record import LevelRecord, Record
from segtool.errors import SegtoolError, SettingsError
from segtool.storage.run_folder import RunFolder

EXAMPLES = options.examples("segtool validate mosaic.png", "segtool validate segtool-out/hier-auto --json")
FOR_IMAGES = options.together(options.output, options.mask, options.max_k, options.settings_options)
FOR_A_RUN = {"inputs", "no_plots", "jobs", "scheduler", "overwrite", "as_json", "quiet", "verbose"}
ROW = "  {:>4}  {:>3}  {:>10}  {:>10}  {:>9}  {}"


@click.command("validate", epilog=EXAMPLES)
@options.together(options.inputs, FOR_IMAGES)
@click.option("--no-plots", is_flag=True, help="Only print the tables of a finished run.")
@options.batch_options
def command(**given: Any) -> None:
    """Rank the stable numbers of classes, and draw the λ-stability plot and the tree.

    A level k of segment-hier's tree is stable if it has the least cost + λ log k for some range of λ. Its stability is
    the logarithm of the ratio of that range's ends, and -k auto takes the first rank. With paper-hier the cost is the
    paper's. Otherwise k is ranked by the mode's own evidence, which the costs and ranges only picture.

    INPUT is an image, a folder or a quoted pattern; or one finished run, which is not solved again.
    """
    from segtool.cli import batch
    from segtool.runs import jobs
    from segtool.runs.task import Task

    folder = RunFolder(Path(given["inputs"][0]))
    if len(given["inputs"]) == 1 and folder.is_run() and given["output"] != folder.root and _records(folder):
        _validate_run(folder, given)
    elif given["no_plots"]:
        raise SettingsError("--no-plots is for a finished run; for images, run segment-hier first")
    else:
        task = Task("validate", "validation", options.resolve(given), jobs.validate_image)
        batch.run(task, given, Path("segtool-out", "validate"), _table, data=_data)


def _records(folder: RunFolder) -> list[Path]:
    from segtool.runs.records import record_paths

    return record_paths(folder) or record_paths(folder, "validation")


def _validate_run(folder: RunFolder, given: options.Options) -> None:
    from segtool.cli import batch
    from segtool.cli.main import FAILED
    from segtool.runs import jobs

    context = click.get_current_context()
    for parameter in context.command.params:
        if parameter.name not in FOR_A_RUN and given[str(parameter.name)] not in (None, ()):
            raise SettingsError(f"{parameter.opts[0]} is for images; {folder.root} is a run, and is not solved again")
    terminal, there = batch.open_terminal(given), RunFolder(batch.for_workers(folder.root, given))
    choices = {"folder": there, "plots": not given["no_plots"], "overwrite": given["overwrite"]}
    work, paths, failed = partial(jobs.validate_finished, **choices), _records(there), False
    with closing(batch.open_pool(given, terminal)) as pool, terminal.bar(len(paths)):
        for path, result in zip(paths, pool.map(work, paths), strict=True):
            if isinstance(result, SegtoolError):
                terminal.error(str(result))
                terminal.result(None, {"status": "failed", "record": str(path), "reason": str(result)})
                failed = True
            else:
                terminal.result(_table(result, folder), {"status": "done", "run": str(folder.root), **_data(result)})
            terminal.advance()
    if failed:
        context.exit(FAILED)


def _ranked(record: Record) -> list[LevelRecord]:
    stable = (level for level in record.tree if level.lambda_low is not None)
    return sorted(stable, key=lambda level: -(level.stability or (math.inf if _has_rank(level, record) else 0)))


def _has_rank(level: LevelRecord, record: Record) -> bool:
    """An open range has no stability, so it is ranked only if auto chose it."""
    return level.stability is not None or (_is_chosen(record) and level.k == record.k)


def _is_chosen(record: Record) -> bool:
    return record.settings.get("k") == "auto"


def _table(record: Record, folder: RunFolder) -> str:
    verdict = f"auto chooses k = {record.k}" if _is_chosen(record) else f"k = {record.k} was given"
    others = f"; runners-up {', '.join(map(str, record.runners_up))}" if record.runners_up else ""
    lines = [f"{record.name}: {verdict}{others}"]
    if not record.tree:
        return f"{lines[0]}; {record.command} made no tree, so there are no ranges of λ"
    marks = dict.fromkeys(record.runners_up, "runner-up") | {record.k: "auto" if _is_chosen(record) else "given"}
    lines.append(ROW.format("rank", "k", "λ from", "λ to", "stability", ""))
    for rank, level in enumerate(_ranked(record), 1):
        high = "inf" if level.lambda_high is None else f"{level.lambda_high:.5g}"
        place = rank if _has_rank(level, record) else "-"
        stability = "open" if level.stability is None else f"{level.stability:.3f}"
        lines.append(ROW.format(place, level.k, f"{level.lambda_low:.5g}", high, stability, marks.get(level.k, "")))
    lines.append("  outside paper-hier, the ranges picture the evidence for each k")
    if record.tree[record.k - 1].lambda_low is None:
        lines.append(f"  no λ favours k = {record.k}")
    lines += [f"  -> {folder.root / file}" for file in record.files]
    return "\n".join(line.rstrip() for line in lines)


def _data(record: Record) -> dict[str, Any]:
    fields = ("k", "lambda_low", "lambda_high", "stability")
    return {
        "name": record.name,
        "source": vars(record.source),
        "k": record.k,
        "auto": _is_chosen(record),
        "runners_up": record.runners_up,
        "stable": [{field: getattr(level, field) for field in fields} for level in _ranked(record)],
        "costs": [level.cost for level in record.tree],
        "notes": record.notes,
        "files": record.files,
    }
