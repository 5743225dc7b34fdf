"""The images that the figures are made from: a user's folders, or the samples in their place."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import click

from benchmarks.mosaics import SAMPLE_PLATES, SAMPLES, Mosaic, compose, read_picture, with_variants
from figures.textures import drawn_plates
from segtool.data.arrays import UInt8
from segtool.data.windows import read_all
from segtool.errors import InputError
from segtool.report.overlay import display
from segtool.report.pictures import fitted, resize_picture
from segtool.settings.run import InputSettings
from segtool.storage.images import open_raster
from segtool.storage.suffixes import IMAGE_SUFFIXES

# Corel's numbers for the animals with patterned coats in the BSDS500 validation set, model-labelled from thumbnails.
PATTERNED_ANIMALS = ("253027", "160068", "108005", "108082", "134035", "108070", "196073", "87046", "8023", "253055")
PHOTOGRAPHS = 4  # as in PDC's Fig. 3
LARGEST_SIDE = 512  # which gives Hier's 64 × 64 sites
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@dataclass(frozen=True)
class Source:
    """Some image files, and the sentence of a caption that says what they are."""

    paths: tuple[Path, ...]
    credit: str
    bands: tuple[int, ...] = ()  # that are shown as red, green and blue
    with_drawn: bool = False  # the plates of `figures.textures` are added

    def pictures(self) -> list[UInt8]:
        """Read the images, reduced to the papers' size."""
        pictures = (display(read_all(open_raster(path, InputSettings(self.bands), None))) for path in self.paths)
        return [resize_picture(p, fitted(p.shape, min(LARGEST_SIDE, max(p.shape[:2])))) for p in pictures]

    def mosaics(self, seeds: Sequence[int], textures: int, patches: int) -> list[Mosaic]:
        """Compose mosaics of the images, in grey."""
        plates = [read_picture(path) for path in self.paths] + (drawn_plates() if self.with_drawn else [])
        grey = [plate if plate.ndim == 2 else plate.mean(axis=2).astype(plate.dtype) for plate in plates]
        return [compose(with_variants(grey, textures), seed, textures, patches=patches) for seed in seeds]


def photographs(folder: Path | None) -> Source:
    """Take a few photographs: known pictures of animals if the folder has them, and otherwise its first."""
    if folder is None:
        return Source(images_in(SAMPLES, "*.jpg"), "The sample photographs stand in for the paper's Corel animals.")
    places = {number: place for place, number in enumerate(PATTERNED_ANIMALS)}
    paths = sorted(images_in(folder), key=lambda path: places.get(path.stem, len(places)))[:PHOTOGRAPHS]
    return Source(tuple(paths), "The photographs are from the folder given as COREL.")


def plates(folder: Path | None) -> Source:
    """Take every plate of texture."""
    if folder is None:
        credit = "Three photographed textures and thirteen drawn ones stand in for the paper's."
        return Source(images_in(SAMPLE_PLATES), credit, with_drawn=True)
    paths = images_in(folder)
    if len(paths) < 3:
        raise InputError(f"{folder} has too few plates: 3 can be varied to make 16 textures, and 16 are better")
    varied = ", some rescaled and turned to make up the number" if len(paths) < 16 else ""
    return Source(paths, f"The textures are drawn at random from the {len(paths)} plates given as BRODATZ{varied}.")


def aerial(folder: Path | None) -> Source:
    """Take one aerial image: that of San Francisco if one is named so, and otherwise the first."""
    if folder is None:
        credit = "Olinda in Brazil, by Landsat 7 (NASA and USGS), stands in for the aerial image of San Francisco."
        return Source((SAMPLES / "landsat" / "olinda.tif",), credit, bands=(3, 2, 1))
    path = min(images_in(folder), key=lambda path: "francisco" not in path.name.lower())
    return Source((path,), f"The aerial image is {path.name}, at no more than {LARGEST_SIDE} pixels a side.")


def images_in(folder: Path, pattern: str = "**/[!.]*") -> tuple[Path, ...]:
    """List a folder's images, in order of name."""
    paths = sorted(path for path in folder.glob(pattern) if path.suffix.lower() in IMAGE_SUFFIXES)
    if not paths:
        raise InputError(f"{folder} holds no images")
    return tuple(paths)
