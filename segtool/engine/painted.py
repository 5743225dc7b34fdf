"""From images and what was painted on them to a model with the user's own ids, names and colours."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from numpy.typing import ArrayLike

from segtool.data.legend import Legend
from segtool.data.model import Fit
from segtool.data.progress import Progress, silent
from segtool.data.raster import Raster
from segtool.data.strokes import Strokes
from segtool.engine.guiding import fit_guided
from segtool.frozen import frozen
from segtool.settings.root import Settings
from segtool.storage.images import open_planes, read_planes
from segtool.storage.strokes.legend import in_legend, joint_legend
from segtool.storage.strokes.painting import Painting
from segtool.storage.strokes.reading import whole_example


@frozen
class PaintedImage:
    """An image, or a picture that is an example of one class."""

    planes: Sequence[Raster]
    paintings: Sequence[Painting]

    def strokes(self, legend: Legend, settings: Settings) -> list[Strokes | None]:
        """Return each plane's strokes, with the classes 1..k of a legend."""
        names = settings.output.names_by_id
        found = {place: plane for one in self.paintings for place, plane in in_legend(one, legend, names).items()}
        return [found.get(place) for place in range(len(self.planes))]


def fit_painted(
    images: Sequence[PaintedImage], settings: Settings, progress: Progress = silent, earlier: Fit | None = None
) -> Fit:
    """Learn the painted classes. `earlier` is a fit to the same one image."""
    names = settings.output.names_by_id
    legend = joint_legend([painting for image in images for painting in image.paintings], names)
    painted = [
        (image.planes[place], strokes)
        for image in images
        for place, strokes in enumerate(image.strokes(legend, settings))
        if strokes
    ]
    fit = fit_guided(
        [plane for plane, _ in painted],
        [strokes for _, strokes in painted],
        len(legend.ids),
        settings,
        progress,
        earlier,
    )
    initial = fit.initial if len(images) == 1 == len(images[0].planes) else None
    return replace(fit, model=replace(fit.model, legend=legend.named(names)), initial=initial)


def painted_example(class_name: str, picture: Path | ArrayLike, settings: Settings) -> PaintedImage:
    """Return a picture that shows one class all over. A crop or a page is meant for the images, and not for it."""
    whole = replace(settings.input, crop=(), page=None)
    planes = open_planes(picture, whole, None) if isinstance(picture, Path) else read_planes(picture, whole, None)
    return PaintedImage(planes, whole_example(class_name, planes))
