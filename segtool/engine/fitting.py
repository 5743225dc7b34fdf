"""Fitting a model to one image or to many."""

from collections.abc import Callable, Sequence
from functools import partial

from segtool.data.legend import Legend
from segtool.data.model import Fit, Method, Model
from segtool.data.progress import Progress, silent
from segtool.data.raster import Raster
from segtool.engine.choice import Choice, choose_mode
from segtool.engine.cropping import cropped
from segtool.engine.light import LitImages, light_images
from segtool.engine.sampling import draw_sample
from segtool.engine.scaling import photograph_sample, scaled
from segtool.engine.surround import leaving_a_class, with_surround
from segtool.frozen import frozen
from segtool.modes import mode_named
from segtool.modes.base import Sample
from segtool.settings.root import Settings


def fit_model(
    rasters: Sequence[Raster], method: Method, settings: Settings, progress: Progress = silent, *, reusable: bool = True
) -> Fit:
    """Find one set of classes in a bounded sample of some images.

    A model that is not `reusable` is a little quicker to fit, but cannot judge the exposure of other images.
    """
    lit = light_images(rasters, settings.input, surround=settings.k != 1, reusable=reusable)
    own_settings = settings if lit.light.surround is None else leaving_a_class(settings)
    images = _Views(lit, partial(cropped, settings=settings.input))
    choice = choose_mode(images, own_settings)
    if mode_named(choice.mode).whole_images:
        sample = photograph_sample(images, settings)
    else:
        sample = draw_sample(_Views(images, partial(scaled, scale=choice.scale)), settings)
    return fit_sample(sample, lit, choice, method, settings, progress)


def fit_sample(
    sample: Sample, lit: LitImages, choice: Choice, method: Method, settings: Settings, progress: Progress
) -> Fit:
    """Have the chosen mode find the classes of a sample that was drawn from `lit`."""
    mode, info = mode_named(choice.mode), lit[0].info
    if lit.light.surround is None:
        found = mode.fit(sample, method, settings, progress)
    else:
        found = with_surround(mode.fit(sample, method, leaving_a_class(settings), progress))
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
        light=lit.light,
    )
    too_few = (
        () if settings.k in ("auto", found.k) else (f"too flat or too small for {settings.k} classes; found {found.k}",)
    )
    return Fit(model, found.initial, found.solver_run, choice.notes + found.notes + too_few, lit.lightings)


@frozen
class _Views(Sequence[Raster]):
    """A view of each of some images. Each is opened when it is asked for."""

    rasters: Sequence[Raster]
    view: Callable[[Raster], Raster]

    def __len__(self) -> int:
        return len(self.rasters)

    def __getitem__(self, index: int) -> Raster:  # type: ignore[override]
        return self.view(self.rasters[index])
