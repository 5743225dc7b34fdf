"""Write the table of `segtool.features.lab`, by asking OpenCV for the colour at each node."""

import cv2
import numpy as np

from segtool.features.lab import CELLS, LOWEST, ONE, RANGES, TABLE


def main() -> None:
    blue, green, red = np.indices((CELLS + 1,) * 3, np.float32) / CELLS
    lab = cv2.cvtColor(np.stack([red, green, blue], axis=-1).reshape(1, -1, 3), cv2.COLOR_RGB2Lab)
    entries = np.rint((lab[0] - LOWEST) / RANGES * ONE).astype("<u2")
    np.save(TABLE, np.ascontiguousarray(entries.T).reshape(3, *red.shape))


if __name__ == "__main__":
    main()
