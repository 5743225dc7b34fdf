from dataclasses import astuple

import numpy as np
import pytest
import tifffile

from segtool.data.windows import whole
from segtool.settings.run import InputSettings
from segtool.storage.images import open_planes

GREY = np.random.default_rng(0).integers(0, 256, (70, 128), np.uint8)
FEI = (
    "[Scan]\r\nPixelWidth=2.5e-007\r\nPixelHeight=2.5e-007\r\n"
    "[Image]\r\nResolutionX=128\r\nResolutionY={}\r\n[PrivateFei]\r\nDatabarHeight=10\r\n"
)
TESCAN = b"\x01\x00\xffImageStripSize=10\r\nPixelSizeX=250.00e-9\r\nPixelSizeY=500.00e-9\r\n"


def header(code, content):
    return {"extratags": [(code, "s" if isinstance(content, str) else "B", len(content), content, True)]}


def imagej(unit, resolution=(4, 2), **more):
    return {"imagej": True, "resolution": resolution, "metadata": {"unit": unit, **more}}


def first_plane(folder, options, array=GREY, **settings):
    tifffile.imwrite(folder / "a.tif", array, **options)
    return open_planes(folder / "a.tif", InputSettings(**settings), None)[0]


@pytest.mark.parametrize(
    ("options", "size"),
    [
        (imagej("micron"), (0.25, 0.5, None)),
        (imagej("\\u00B5m"), (0.25, 0.5, None)),
        (imagej("nm", yunit="mm"), (0.00025, 500, None)),
        (imagej("um") | {"extratags": [(274, "H", 1, 6)]}, (0.5, 0.25, None)),
        (
            {"ome": True, "metadata": {"PhysicalSizeX": 0.25, "PhysicalSizeY": 500, "PhysicalSizeYUnit": "nm"}},
            (0.25, 0.5, None),
        ),
        (
            {"description": "Aperio Image Library v12\n128x70|AppMag = 20|MPP = 0.4990|Left = 2", "metadata": None},
            (0.499, 0.499, None),
        ),
        (header(34682, FEI.format(70)), (0.25, 0.25, None)),
        (
            header(34118, "0\r\n0\r\n0\r\n1e-7\r\nAP_IMAGE_PIXEL_SIZE\r\nImage Pixel Size = 800 nm\r\n"),
            (0.8, 0.8, None),
        ),
        (header(34118, "0\r\n0\r\n0\r\n1e-7\r\nAP_MAG\r\nMag = 1 K X\r\n"), (0.8, 0.8, None)),
        (header(50431, TESCAN), (0.25, 0.5, None)),
        (imagej("inch", (72, 72)), None),
        (imagej("pixel"), None),
        ({"resolution": (300, 300), "resolutionunit": "inch"}, None),
        ({"ome": True}, None),
    ],
)
def test_the_pixel_size_is_the_instruments(tmp_path, options, size):
    found = first_plane(tmp_path, options).info.pixel_size
    assert (found and astuple(found)) == (size and pytest.approx(size))


@pytest.mark.parametrize(
    "options",
    [
        imagej("um", axes="TZYX", spacing=3, finterval=0.5),
        {
            "ome": True,
            "metadata": {
                "axes": "TZYX",
                "PhysicalSizeX": 0.25,
                "PhysicalSizeZ": 3,
                "TimeIncrement": 500,
                "TimeIncrementUnit": "ms",
            },
        },
    ],
)
def test_a_stack_has_a_spacing_and_an_interval_and_the_user_has_the_last_word(tmp_path, options):
    stack = np.broadcast_to(GREY, (2, 5, 70, 128))
    info = first_plane(tmp_path, options, stack).info
    assert (info.pixel_size.z, info.stack.seconds_per_frame) == (3, 0.5)
    for given, size in (("2um", (2, 2, 3)), ("7,6,5mm", (5000, 6000, 7000))):
        assert astuple(first_plane(tmp_path, options, stack, pixel_size=given).info.pixel_size) == size


def test_an_unknown_unit_is_named_unless_the_user_gives_the_size(tmp_path):
    info = first_plane(tmp_path, imagej("furlong")).info
    assert info.pixel_size is None
    assert "'furlong'" in info.notes[0]
    assert first_plane(tmp_path, imagej("furlong"), pixel_size="1um").info.notes == ()


@pytest.mark.parametrize("options", [header(34682, FEI.format(60)), header(50431, TESCAN)])
def test_a_data_bar_is_no_data(tmp_path, options):
    plane = first_plane(tmp_path, options)
    assert "last 10 rows" in plane.info.notes[0]
    assert plane.read(whole(plane.info)).valid.sum(axis=1).tolist() == [128] * 60 + [0] * 10


def test_an_image_that_was_saved_without_its_bar_loses_no_rows(tmp_path):
    plane = first_plane(tmp_path, header(34682, FEI.format(70)))
    assert plane.read(whole(plane.info)).valid is None
