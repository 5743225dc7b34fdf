"""Writing an image's plots."""

from pathlib import Path

from segtool.data.hierarchy import Validation
from segtool.data.model import Fit
from segtool.engine.validation import validate_model
from segtool.report.tree_plots import stability_plot, tree_plot
from segtool.runs.previews import Preview, read_previews
from segtool.storage.atomic import write_bytes
from segtool.storage.run_folder import PlotKind, RunFolder


def write_plots(folder: RunFolder, name: str, fit: Fit) -> list[Path]:
    """Write what `--save plots` asks for. The image's previews must be in the folder."""
    written = []
    if run := fit.solver_run:
        from segtool.report.solver_plots import histogram_plot, trace_plot  # only these need matplotlib

        written.append(_write(folder, name, "trace", trace_plot(name, run.solution.trace)))
        written.append(
            _write(folder, name, "histograms", histogram_plot(name, run.sites, run.solution, run.channel_names))
        )
    if fit.model.hierarchy is not None:
        preview = read_previews(folder, name, fit.model.hierarchy.depth)
        written += write_tree_plots(folder, name, validate_model(fit.model), preview)
    return written


def write_tree_plots(folder: RunFolder, name: str, validation: Validation, preview: Preview) -> list[Path]:
    """Write the λ-stability plot and the picture of the tree."""
    return [
        _write(folder, name, "stability", stability_plot(name, validation)),
        _write(folder, name, "tree", tree_plot(name, validation, preview.picture, preview.leaves)),
    ]


def _write(folder: RunFolder, name: str, kind: PlotKind, png: bytes) -> Path:
    write_bytes(folder.plot(name, kind), png)
    return folder.plot(name, kind)
