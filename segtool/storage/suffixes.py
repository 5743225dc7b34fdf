"""The file names that a folder search takes for images. A file's content, not its name, decides how it is read."""

IMAGE_SUFFIXES = frozenset(
    {".png", ".apng", ".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".bmp", ".gif", ".webp", ".npy", ".tga"}
    | {".pbm", ".pgm", ".ppm", ".pnm", ".heic", ".heif", ".hif", ".avif"}
    | {".tif", ".tiff", ".btf", ".tf2", ".tf8", ".gtif", ".gtiff", ".geotiff", ".cog", ".ptif", ".ptiff"}
    | {".svs", ".ndpi", ".scn", ".bif", ".qptiff", ".lsm", ".stk"}
    | {".jp2", ".j2k", ".j2c", ".jpc", ".jpf", ".jpx", ".vrt", ".img", ".bil", ".bip", ".bsq", ".envi", ".ers"}
    | {".ntf", ".nitf", ".nc", ".grb", ".grb2", ".grib", ".grib2", ".asc", ".dem", ".dt0", ".dt1", ".dt2", ".hgt"}
    | {".sdat", ".grd", ".cub", ".kap"}
)
# Bare numbers under one of these names are an image if a header of the same name, NAME.hdr, lies beside them.
HEADERLESS_SUFFIXES = frozenset({"", ".dat", ".raw", ".bin", ".flt"})
CAMERA_RAW_SUFFIXES = frozenset({".dng", ".cr2", ".cr3", ".nef", ".arw", ".orf", ".raf", ".rw2", ".pef", ".srw"})
# Images that cannot be read. A search takes them, so that each is reported as a failure and none is missed unseen.
UNREADABLE_SUFFIXES = CAMERA_RAW_SUFFIXES | (
    {".jxl", ".jxr", ".exr", ".psd", ".xcf", ".pcx", ".qoi", ".ecw", ".sid", ".pix", ".fits", ".dcm", ".nii", ".nrrd"}
    | {".czi", ".nd2", ".lif", ".oib", ".oir", ".vsi", ".ims", ".mrxs", ".dm3", ".dm4", ".emd", ".mrc"}
)
SHAPE_SUFFIXES = frozenset({".geojson", ".json"})  # no images, but they serve as masks and strokes
