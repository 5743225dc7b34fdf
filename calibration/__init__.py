"""The programs that fit segtool's constants. `make calibrate` runs them."""
