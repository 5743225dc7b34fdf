"""The largest images that are read. Each limit is checked from a file's header, before memory is taken."""

from segtool.errors import InputError

MAX_PIXELS = 50 * 10**9  # several whole-slide scans
MAX_BANDS = 256  # those in use; the usual hyperspectral sensors have about 240
MAX_DECODED_PIXELS = 250 * 10**6  # at one go; the largest camera sensors have 200 million
MAX_DECODED_BYTES = 2**30
# Past this size a file must hold a plausible amount of data, or a few kilobytes could keep segtool busy for hours.
PLAUSIBLE_PIXELS = 2 * 10**9
MAX_PIXELS_PER_BYTE = 500


def check_decoded(name: str, rows: int, cols: int, pixel_bytes: int) -> None:
    """Refuse an image, or a tile or strip of one, that is too large to decode at one go."""
    if rows * cols > MAX_DECODED_PIXELS or rows * cols * pixel_bytes > MAX_DECODED_BYTES:
        raise InputError(
            f"{name} would have to be decoded {cols}×{rows} pixels at a time, over the limit of "
            f"{MAX_DECODED_PIXELS // 10**6} megapixels or {MAX_DECODED_BYTES // 2**30} GiB; save it as a tiled TIFF"
        )


def check_declared(name: str, rows: int, cols: int, file_bytes: int, planes: int = 1) -> None:
    """Refuse an image or a stack that is too large even to read by windows."""
    size = f"{cols}×{rows}" + (f"×{planes}" if planes > 1 else "")
    if planes * rows * cols > MAX_PIXELS:
        raise InputError(f"{name} is {size} pixels, over the limit of {MAX_PIXELS // 10**9} gigapixels")
    if planes * rows * cols > max(PLAUSIBLE_PIXELS, MAX_PIXELS_PER_BYTE * file_bytes):
        raise InputError(
            f"{name} declares {size} pixels in only {file_bytes} bytes, over the limit of "
            f"{MAX_PIXELS_PER_BYTE} pixels per byte; crop it to the part that holds data"
        )
