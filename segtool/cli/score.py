"""segtool score."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any, get_args

import click

from segtool.cli import options
from segtool.cli.terminal import Terminal, counted
from segtool.data.scores import Match, Score

EXAMPLES = options.examples(
    "segtool score labels.png truth.png --ignore 255",
    "segtool score segtool-out/pdc-k3 groundTruth/ --regions --json",
)
HEADINGS = ("wrong", "mean IoU", "CS", "CS area", "ARI", "PRI", "VoI", "covering", "classes")
MATCH_REMARKS = {
    "once": "classes were matched once for all images; see --match",
    "none": "class ids were compared as they are; see --match",
}


@click.command("score", epilog=EXAMPLES)
@click.argument("labels", type=click.Path(exists=True, path_type=Path))
@click.argument("truth", type=click.Path(exists=True, path_type=Path))
@click.option("--ignore", type=int, metavar="VALUE", help="Leave out the pixels whose truth has this value.")
@click.option("--regions", is_flag=True, help="Score each 8-connected region of the labels as a class of its own.")
@click.option("--zero-is-class", is_flag=True, help="Score label 0 too, where it does not mean no data.")
@click.option(
    "--match",
    type=click.Choice(get_args(Match)),
    help="Match classes per image, once for all images, or take the ids as they are. "
    "Default: once for a run of apply, none for painted classes, and otherwise each.",
)
@options.as_json
@click.pass_context
def command(
    context: click.Context, labels: Path, truth: Path, as_json: bool, match: Match | None, **given: Any
) -> None:
    """Compare labels with ground truth: two files, or two folders whose files are paired by name.

    LABELS may be a run folder. A truth is an image, in which every value or colour is a class, or a BSDS .mat file.
    """
    if labels.is_dir() != truth.is_dir():
        raise click.UsageError("LABELS and TRUTH must be two files or two folders")
    from segtool.engine.scoring import Rules, score_folders, score_pair
    from segtool.runs.matching import usual_match

    rules = Rules(**given, match=match or ("each" if given["regions"] else usual_match(labels)))
    terminal = Terminal(quiet=False, verbose=False, as_json=as_json)
    if not labels.is_dir():
        score = score_pair(labels, truth, rules)
        _show(terminal, {labels.stem: score}, None)
        return
    with terminal.bar(1):
        scores = score_folders(labels, truth, rules, terminal.progress)
    for name, failure in scores.failures.items():
        terminal.error(failure)
        terminal.result(None, {"name": name, "failure": failure})
    if scores.total:
        _show(terminal, scores.images, scores.total)
    context.exit(1 if scores.failures else 0)


def _show(terminal: Terminal, images: dict[str, Score], total: Score | None) -> None:
    rows: list[tuple[str, dict[str, Any], Score]] = [(name, {"name": name}, score) for name, score in images.items()]
    if total:
        rows.append((f"total, {counted(len(images), 'image')}", {"total": True, "images": len(images)}, total))
    width = max(len(title) for title, _, _ in rows)
    heading = _line("", width, HEADINGS) + "\n"
    for place, (title, keys, score) in enumerate(rows, 1):
        ious = _ious(score) if place == len(rows) else ""  # --json has those of each image
        terminal.result(heading + _line(title, width, tuple(_cells(score))) + ious, keys | asdict(score))
        heading = ""
    for note in dict.fromkeys(note for score in images.values() for note in score.notes):
        terminal.remark(note)
    if remark := MATCH_REMARKS.get(rows[-1][2].match):
        terminal.remark(remark)
    if unlabelled := rows[-1][2].unlabelled:
        terminal.remark(f"{unlabelled:.2%} of pixels have label 0, for no data, and were left out; see --zero-is-class")


def _cells(score: Score) -> Iterator[str]:
    yield f"{score.error:.2%}"
    for value in (score.mean_iou, score.cs, score.cs_area, score.ari, score.pri, score.voi, score.covering):
        yield f"{value:.3f}"
    yield f"{round(score.classes, 1):g}/{round(score.true_classes, 1):g}"


def _line(title: str, width: int, cells: tuple[str, ...]) -> str:
    return title.ljust(width) + "".join(f" {cell:>8}" for cell in cells)


def _ious(score: Score) -> str:
    if not score.class_iou:
        return ""
    return "\nIoU by truth value: " + ", ".join(f"{value}: {iou:.3f}" for value, iou in score.class_iou.items())
