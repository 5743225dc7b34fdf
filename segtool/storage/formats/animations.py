"""The frames of an animation, which can only be decoded one after another."""

import threading
from collections.abc import Callable
from typing import Any

from segtool.storage.formats.pillow_images import load_whole, pillow_source
from segtool.storage.source import HELD_BYTES, Source, decoding


class Frames:
    """Decodes forward, and keeps the latest frames, so that threads a little out of step cause no rewinding."""

    def __init__(self, name: str, open_image: Callable[[], Any], mode: str) -> None:
        self.name, self.open_image, self.mode = name, open_image, mode
        self.lock = threading.Lock()
        self.image: Any = None
        self.decoded = 0  # how many frames of `image`
        self.kept: dict[int, Source] = {}

    def frame(self, index: int) -> Source:
        """Return a frame as it is shown, counted from 0."""
        with self.lock, decoding(self.name):
            if index not in self.kept:
                self._decode_to(index)
            return self.kept[index]

    def _decode_to(self, index: int) -> None:
        if self.image is None or index < self.decoded:
            self.image, self.decoded, self.kept = self.open_image(), 0, {}
        room = max(2, HELD_BYTES // (4 * self.image.width * self.image.height))
        for frame in range(self.decoded, index + 1):
            self.image.seek(frame)
            load_whole(self.image)
            self.decoded = frame + 1
            if frame > index - room:
                self.kept[frame] = pillow_source(self.name, self.image, indices=False, mode=self.mode)
            if len(self.kept) > room:
                del self.kept[next(iter(self.kept))]
