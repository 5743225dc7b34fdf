"""The least that a program built on OpenCV and numba can take: import both, and call one cached kernel."""

import cv2
import numba


@numba.njit(cache=True)
def successor(number: int) -> int:
    return number + 1


if __name__ == "__main__":
    successor(cv2.CV_8U)
