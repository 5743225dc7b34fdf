"""Features as an .npz file of plain arrays."""

from pathlib import Path

import numpy as np

from segtool.data.features import Features
from segtool.storage.atomic import replacing


def write_features(path: Path, features: Features, scale: float) -> None:
    """Write the arrays uncompressed, since filter responses hardly shrink."""
    with replacing(path) as temporary:
        np.savez(
            temporary,
            names=np.array(features.names),
            channels=features.planes,
            histograms=features.histograms,
            bin_edges=features.binning.edges,
            circular=features.binning.circular,
            spacing=features.spacing,
            scale=scale,
        )
