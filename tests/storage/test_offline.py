"""Reading never touches the network. Every address here is that of the test's own server, on the loopback."""

import threading
from socketserver import BaseRequestHandler, TCPServer

import numpy as np
import pytest
import rasterio
import rasterio.shutil
import tifffile
from rasterio.vrt import WarpedVRT

from segtool.data.windows import whole
from segtool.errors import InputError
from segtool.settings.run import InputSettings
from segtool.storage.dependencies import depends_on
from segtool.storage.formats import gdal_access
from segtool.storage.images import open_raster

GREY = np.arange(64, dtype=np.uint8).reshape(8, 8)


@pytest.fixture
def server():
    """A server that counts its visitors, and has nothing for them."""
    visits = []

    class Handler(BaseRequestHandler):
        def handle(self):
            visits.append(self.request.recv(4096))
            self.request.sendall(b"HTTP/1.0 404 Not Found\r\n\r\n")

    with TCPServer(("127.0.0.1", 0), Handler) as listening:
        listening.visits, listening.url = visits, f"http://127.0.0.1:{listening.server_address[1]}/a.tif"
        threading.Thread(target=listening.serve_forever, args=(0.01,), daemon=True).start()
        yield listening
        listening.shutdown()


def vrt(name):
    return (
        '<VRTDataset rasterXSize="8" rasterYSize="8"><VRTRasterBand dataType="Byte" band="1"><SimpleSource>'
        f'<SourceFilename relativeToVRT="1">{name}</SourceFilename></SimpleSource></VRTRasterBand></VRTDataset>'
    )


def tile_service(url):
    return (
        f'<GDAL_WMS><Service name="TMS"><ServerUrl>{url}</ServerUrl></Service><DataWindow><TileLevel>0</TileLevel>'
        "<SizeX>8</SizeX><SizeY>8</SizeY></DataWindow><BandsCount>1</BandsCount></GDAL_WMS>"
    )


CASES = {  # the files to write; the first is opened
    "url": lambda url: {"a.vrt": vrt(url)},
    "vsicurl": lambda url: {"a.vrt": vrt(f"/vsicurl/{url}")},
    "archive": lambda url: {"a.vrt": vrt(f"/vsizip//vsicurl/{url}/b.tif")},
    "netcdf": lambda url: {"a.vrt": vrt(f'NETCDF:"{url}":height')},
    "prefix": lambda url: {"a.vrt": vrt(f"WMS:{url}")},
    "warped": lambda url: {
        "a.vrt": f"<VRTDataset><GDALWarpOptions><SourceDataset>{url}</SourceDataset></GDALWarpOptions></VRTDataset>"
    },
    "crs": lambda url: {"a.vrt": vrt("b.tif").replace("<VRTRasterBand", f"<SRS>{url}</SRS><VRTRasterBand")},
    "nested": lambda url: {"a.vrt": vrt("inner.png"), "inner.png": vrt(url)},
    "service": lambda url: {"a.xml": tile_service(url)},
    "nested service": lambda url: {"a.vrt": vrt("inner.xml"), "inner.xml": tile_service(url)},
    "mask": lambda url: {"b.tif": None, "b.tif.msk": vrt(url)},
    "overview": lambda url: {"a.vrt": vrt("b.tif"), "b.tif.ovr": tile_service(url)},
    "named overview": lambda url: {
        "a.vrt": vrt("b.tif"),
        "b.tif.aux.xml": '<PAMDataset><Metadata domain="OVERVIEWS">'
        f'<MDI key="OVERVIEW_FILE">{url}</MDI></Metadata></PAMDataset>',
    },
}


@pytest.mark.parametrize("case", CASES)
def test_a_file_that_names_an_address_is_refused_before_it_is_followed(tmp_path, monkeypatch, server, case):
    monkeypatch.setattr(gdal_access, "OPTIONS", {})  # they are a second guard, which is tested below
    tifffile.imwrite(tmp_path / "b.tif", GREY)
    files = CASES[case](server.url)
    for name, text in files.items():
        if text:
            (tmp_path / name).write_text(text)
    depends_on(path := tmp_path / next(iter(files)))
    with pytest.raises(InputError, match="reads only local"):
        open_raster(path, InputSettings(), None)
    assert server.visits == []


@pytest.mark.parametrize("case", ["url", "vsicurl", "nested service"])
def test_gdal_itself_is_kept_from_the_server(tmp_path, monkeypatch, server, case):
    for variable in ("no_proxy", "NO_PROXY", "http_proxy", "all_proxy", "ALL_PROXY"):
        monkeypatch.delenv(variable, raising=False)
    for name, text in CASES[case](server.url).items():
        (tmp_path / name).write_text(text)
    with pytest.raises(rasterio.RasterioIOError), gdal_access.gdal_dataset(tmp_path / "a.vrt") as dataset:
        dataset.read()
    assert server.visits == []


def test_a_vrt_of_itself_or_of_a_missing_file_is_refused(tmp_path):
    for named, message in (("a.vrt", "names itself"), ("absent.tif", r"absent\.tif, which is missing")):
        (tmp_path / "a.vrt").write_text(vrt(named))
        with pytest.raises(InputError, match=message):
            open_raster(tmp_path / "a.vrt", InputSettings(), None)


def test_a_warped_vrt_of_a_local_file_is_read(tmp_path):
    place = {"crs": "EPSG:32617", "transform": rasterio.Affine(30, 0, 5e5, 0, -30, 4e6)}
    with rasterio.open(tmp_path / "b.tif", "w", "GTiff", 8, 8, 1, dtype="uint8", **place) as dataset:
        dataset.write(GREY, 1)
    with rasterio.open(tmp_path / "b.tif") as dataset, WarpedVRT(dataset, crs="EPSG:4326") as warped:
        rasterio.shutil.copy(warped, tmp_path / "a.vrt", driver="VRT")
        expected = warped.read(1)
    raster = open_raster(tmp_path / "a.vrt", InputSettings(), None)
    np.testing.assert_array_equal(raster.read(whole(raster.info)).pixels[..., 0], expected)
