"""The work of the features command on one image."""

from dataclasses import replace

from segtool.data.features import Features
from segtool.data.raster import Raster, Tile
from segtool.data.record import Record
from segtool.data.windows import read_all
from segtool.engine.scaling import choose_scale, scaled
from segtool.errors import InputError
from segtool.features.channels import texture_names
from segtool.features.extraction import extract_features
from segtool.runs.task import Job
from segtool.settings.root import Settings
from segtool.storage.atomic import write_bytes
from segtool.storage.feature_file import write_features

MOST_VALUES = 2**29  # of all channels together, held at once: 2 GiB, or 25 megapixels of the default 21 channels


def whole_features(raster: Raster, settings: Settings) -> tuple[float, Tile, Features]:
    """Return the scale at which an image would be segmented, and its pixels and features at that scale."""
    scale = choose_scale(raster, settings)
    working = scaled(raster, scale)
    info = working.info
    channels = info.bands + len(texture_names(settings.features))
    if info.rows * info.cols * channels > MOST_VALUES:
        raise InputError(
            f"{info.name} would have {channels} channels of {info.cols}×{info.rows}, above the limit of "
            f"{MOST_VALUES:,} values; lower --scale"
        )
    tile = read_all(working)
    return scale, tile, extract_features(tile, settings)


def write_feature_files(job: Job) -> Record:
    """Write the arrays and the contact sheet."""
    from segtool.report.contact_sheet import contact_sheet

    scale, tile, features = whole_features(job.raster, job.settings)
    write_features(job.folder.features(job.name, ".npz"), features, scale)
    write_bytes(job.folder.features(job.name, ".png"), contact_sheet(tile, features))
    return replace(job.record, scale=scale)
