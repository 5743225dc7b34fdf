"""The file names that a folder search takes for images. A file's content, not its name, decides how it is read."""

IMAGE_SUFFIXES = frozenset(
    {".png", ".apng", ".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".bmp", ".gif", ".webp", ".npy"}
    | {".tif", ".tiff", ".btf", ".tf8", ".pbm", ".pgm", ".ppm", ".pnm"}
)
