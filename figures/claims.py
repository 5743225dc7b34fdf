"""Measure the papers' claims over more images than their figures show: python -m figures.claims --help."""

from collections.abc import Callable, Iterator, Sequence
from itertools import product
from pathlib import Path

import click
import numpy as np
from scipy import ndimage

from benchmarks.mosaics import read_picture
from benchmarks.peers import normalized_cuts
from figures import sources
from figures.hier import FEW_TEXTURES, MANY_TEXTURES, PATCHES
from figures.runs import COLOUR_ALONE, FOUND, PHOTOGRAPH_CLASSES, Run, run_default, run_paper
from segtool.data.arrays import Array, Bool, UInt8
from segtool.data.scores import Score
from segtool.engine.scoring import Rules, score_pair
from segtool.scoring.measures import combine

MOSAICS = 20
SMALLEST_PATCH = 1000  # pixels; wavy borders leave crumbs that are no patches
NEAR_BORDER = 16  # pixels: two sites

SEGMENTERS: dict[str, Callable[[UInt8], Array]] = {
    "colour alone": lambda picture: run_paper(picture, "pdc", PHOTOGRAPH_CLASSES, COLOUR_ALONE).maps.labels,
    "colour and texture": lambda picture: run_paper(picture, "pdc", PHOTOGRAPH_CLASSES).maps.labels,
    "Normalized Cuts": normalized_cuts,
}


def mosaic_claims(
    plates: sources.Source, textures: int, count: int, run: Callable[..., Run] = run_paper
) -> Iterator[str]:
    """Say how many textures and patches Hier finds, and how often the true k is stable."""
    errors, near_border, found_textures, joined, ranks, stable = [], [], [], [], [], []
    for mosaic in plates.mosaics(range(count), textures, PATCHES):
        found = run(mosaic.image, "hier", textures)
        right = found.in_ids_of(mosaic.truth) == mosaic.truth
        parts = [mosaic.truth == texture for texture in range(1, textures + 1)]
        ranked = run(mosaic.image, "hier", "auto").validation.ranked
        errors.append(1 - right.mean())
        inside = sum(ndimage.distance_transform_edt(part) for part in parts)
        near_border.append(np.mean(~right & (inside <= NEAR_BORDER)))
        found_textures.append(found.textures_found(mosaic.truth))
        joined += [bool(shares.min() > FOUND) for part in parts if len(shares := _patch_shares(part, right)) > 1]
        ranks += [ranked.index(textures) + 1] if textures in ranked else []
        stable.append(len(ranked))
    title = "as published" if run is run_paper else "by default"
    yield f"{textures} textures in {PATCHES} patches, {count} mosaics, {title}"
    yield f"  pixels wrong: mean {np.mean(errors):.1%}, from {min(errors):.1%} to {max(errors):.1%}"
    yield f"  wrong and within {NEAR_BORDER} pixels of a true border: {np.mean(near_border):.1%}"
    yield f"  textures found: mean {np.mean(found_textures):.1f}; all in {found_textures.count(textures)} mosaics"
    if joined:
        yield f"  textures in several patches: {len(joined)}; every patch in the texture's class: {sum(joined)}"
    yield f"  the true k is stable in {len(ranks)} mosaics, and ranks first in {ranks.count(1)}"
    yield f"  stable levels: mean {np.mean(stable):.1f}"


def photograph_claims(title: str, images: Sequence[Path], truth: Path, segmenters: Sequence[str]) -> Iterator[str]:
    """Say how well each segmenter covers the regions that people drew, and how often it beats the first."""
    yield f"{len(images)} {title}"
    baseline: list[Score] = []
    for name in segmenters if images else ():
        labels = {path.stem: SEGMENTERS[name](read_picture(path)) for path in images}
        scores = [score_pair(labels[stem], truth / f"{stem}.mat", Rules(regions=True)) for stem in labels]
        better = sum(score.covering > other.covering for score, other in zip(scores, baseline, strict=False))
        against = f"; better than {segmenters[0]} on {better}" if baseline else ""
        yield f"  {name}: covering {combine(scores).covering:.3f}{against}"
        baseline = baseline or scores


def _patch_shares(texture: Bool, right: Bool) -> Array:
    patches = ndimage.label(texture)[0][texture] - 1
    sizes = np.bincount(patches)
    return (np.bincount(patches, right[texture]) / sizes)[sizes >= SMALLEST_PATCH]


@click.command(help="Print the figures of docs/claims.md.")
@click.option("--brodatz", type=sources.FOLDER, help="Plates of one texture each. Default: the samples.")
@click.option("--bsds", type=sources.FOLDER, help="Holds images/ and truth/ of BSDS500.")
@click.option("--mosaics", type=click.IntRange(1), default=MOSAICS, show_default=True, help="Of each kind.")
def main(brodatz: Path | None, bsds: Path | None, mosaics: int) -> None:
    for textures, run in product((MANY_TEXTURES, FEW_TEXTURES), (run_paper, run_default)):
        click.echo("\n".join(mosaic_claims(sources.plates(brodatz), textures, mosaics, run)))
    if bsds:
        images, names = sources.images_in(bsds / "images"), list(SEGMENTERS)
        animals = [path for path in images if path.stem in sources.PATTERNED_ANIMALS]
        click.echo("\n".join(photograph_claims("patterned animals", animals, bsds / "truth", names)))
        click.echo("\n".join(photograph_claims("photographs", images, bsds / "truth", names[:2])))


if __name__ == "__main__":
    main()
