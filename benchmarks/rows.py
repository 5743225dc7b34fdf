"""The rows of the accuracy tables: the programs that are compared, and how each labels an image."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path
from typing import Literal

import cv2
from threadpoolctl import threadpool_limits

import segtool
from benchmarks import peers
from segtool.data.arrays import Array
from segtool.settings.resolve import changed
from segtool.settings.root import Settings
from segtool.storage.config import read_config

PEERS_WITH_K = {"recipe": "Gabor + k-means", "colour": "k-means on blurred colour", "otsu": "Multi-Otsu"}
PEERS = PEERS_WITH_K | {"felzenszwalb": "Felzenszwalb", "ncuts": "Normalized Cuts"}


@dataclass(frozen=True)
class Row:
    """A peer, or one of segtool's methods with its settings."""

    title: str
    method: str
    settings: Settings | None

    @classmethod
    def parse(cls, text: str) -> "Row":
        method, *words = text.split()
        if method in PEERS:
            return cls(PEERS[method], method, None)
        if method not in ("pdc", "hier", "kmeans"):
            raise ValueError(f"a row starts with pdc, hier, kmeans or one of {', '.join(PEERS)}")
        preset = next((word for word in words if "=" not in word), None)
        changes = dict(word.split("=", 1) for word in words if "=" in word)
        settings = read_config(preset, Settings()) if preset else Settings()
        return cls(
            "k-means as the solver" if method == "kmeans" else f"`segment-{text}`", method, changed(settings, changes)
        )

    def takes(self, k_given: bool) -> bool:
        """A peer either needs k or takes none."""
        return self.settings is not None or k_given == (self.method in PEERS_WITH_K)

    def labels(
        self,
        image: Array,
        k: int | Literal["auto"],
        seed: int = 0,
        recipe: Path | None = None,
        smoothing: float = peers.TEXTURE_SMOOTHING,
    ) -> Array:
        """Label an image from 1. `recipe` and `smoothing` are for Gabor + k-means."""
        if self.settings is not None:
            from benchmarks.kmeans_solver import kmeans_as_solver

            segment = segtool.segment_hier if self.method == "hier" else segtool.segment_pdc
            with kmeans_as_solver() if self.method == "kmeans" else nullcontext():
                return segment(image, k, config=self.settings, seed=seed, jobs=1).labels
        if k == "auto":
            return peers.felzenszwalb(image) if self.method == "felzenszwalb" else peers.normalized_cuts(image)
        if self.method == "colour":
            return peers.colour_kmeans(image, k)
        picture = peers.as_picture(image)
        if self.method == "otsu":
            return peers.multi_otsu(picture, k)
        return peers.load_recipe(recipe)(picture, k, smoothing)


@contextmanager
def mapper(jobs: int) -> Iterator[Callable[..., Iterable]]:
    """Give a `map` that runs on so many processes, each with one thread."""
    if jobs == 1:
        _use_one_thread()
        yield map
    else:
        with get_context("spawn").Pool(jobs, _use_one_thread) as pool:
            yield pool.imap


def _use_one_thread() -> None:
    threadpool_limits(1)
    cv2.setNumThreads(1)
