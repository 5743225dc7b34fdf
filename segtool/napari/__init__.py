"""The napari plugin. It calls only segtool's public functions."""
