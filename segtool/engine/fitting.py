"""Fitting a model to one image or to many."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from segtool.data.legend import Legend
from segtool.data.model import Fit, Method, Model
from segtool.data.progress import Progress, silent
from segtool.data.raster import Raster, RasterInfo
from segtool.engine.choice import Choice, choose_mode
from segtool.engine.sampling import draw_sample
from segtool.engine.scaling import photographs, scaled
from segtool.errors import ModelError
from segtool.modes import mode_named
from segtool.modes.base import Sample
from segtool.settings.root import Settings


def fit_model(rasters: Sequence[Raster], method: Method, settings: Settings, progress: Progress = silent) -> Fit:
    """Find one set of classes in a bounded sample of some images."""
    choice = choose_mode(_Checked(rasters, 1.0), settings)
    if mode_named(choice.mode).whole_images and len(rasters) > 1:
        sample = replace(draw_sample(photographs(_Checked(rasters, 1.0), settings), settings), whole=False)
    else:
        sample = draw_sample(_Checked(rasters, choice.scale), settings)
    return fit_sample(sample, rasters[0].info, choice, method, settings, progress)


def fit_sample(
    sample: Sample, info: RasterInfo, choice: Choice, method: Method, settings: Settings, progress: Progress
) -> Fit:
    """Have the chosen mode find the classes of a sample. `info` is that of one of its images."""
    found = mode_named(choice.mode).fit(sample, method, settings, progress)
    model = Model(
        mode=choice.mode,
        method=method,
        settings=settings,
        bands=info.bands,
        is_rgb=info.is_rgb,
        scale=choice.scale,
        k=found.k,
        hierarchy=found.hierarchy,
        runners_up=found.runners_up,
        parameters=found.parameters,
        legend=Legend.plain(found.k).named(settings.output.names_by_id),
        confusions=found.confusions,
    )
    too_few = (
        () if settings.k in ("auto", found.k) else (f"too flat or too small for {settings.k} classes; found {found.k}",)
    )
    return Fit(model, found.initial, found.solver_run, choice.notes + found.notes + too_few)


@dataclass(frozen=True)
class _Checked(Sequence[Raster]):
    """The images at some scale. Each is opened when it is asked for, and checked against the first."""

    rasters: Sequence[Raster]
    scale: float

    def __len__(self) -> int:
        return len(self.rasters)

    def __getitem__(self, index: int) -> Raster:  # type: ignore[override]
        raster, first = self.rasters[index], self.rasters[0].info
        check_bands(raster.info, first.bands, first.is_rgb, first.name)
        return scaled(raster, self.scale)


def check_bands(info: RasterInfo, bands: int, is_rgb: bool, owner: str) -> None:
    """Refuse an image whose bands are not those of `owner`."""
    if (info.bands, info.is_rgb) != (bands, is_rgb):
        raise ModelError(
            f"{info.name} {_bands(info.bands, info.is_rgb)} but {owner} {_bands(bands, is_rgb)}; "
            "choose like bands with --bands, or fit a model for each kind"
        )


def _bands(count: int, is_rgb: bool) -> str:
    return "is RGB" if is_rgb else "has 1 band" if count == 1 else f"has {count} bands that are not RGB"
