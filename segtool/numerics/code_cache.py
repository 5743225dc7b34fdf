"""Keeping machine code between runs.

A file starts with a hash of its code and of all that the code was made from. So one that is stale, damaged or half
written is simply not found, and writers need neither locks nor renames.
"""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

SEAL_BYTES = hashlib.sha256().digest_size


class KeptCode:
    """One kernel's file, in NUMBA_CACHE_DIR; or else beside its source, or in the user's cache."""

    def __init__(self, source: Path, name: str, platform: str, origin: bytes) -> None:
        chosen, users = os.environ.get("NUMBA_CACHE_DIR"), os.environ.get("XDG_CACHE_HOME") or "~/.cache"
        usual = source.parent / "__pycache__", Path(os.path.expanduser(users), "segtool")
        place = hashlib.sha256(os.fsencode(f"{source} {platform}")).hexdigest()[:12]  # installs and machines may share
        folders = [Path(chosen)] if chosen else [folder for folder in usual if folder.is_absolute()]
        self._files = [folder / f"{source.stem}.{name}.{place}.kernel" for folder in folders]
        self._origin = os.fsencode(platform) + origin

    def load(self) -> bytes | None:
        """Return the code, if a whole and current copy is there."""
        for file in self._files:
            with suppress(OSError):
                content = file.read_bytes()
                if content == self._sealed(content[SEAL_BYTES:]):
                    return content[SEAL_BYTES:]
        return None

    def save(self, code: bytes) -> bool:
        """Write the code to the first folder that takes it, and tell whether one did."""
        for file in self._files:
            with suppress(OSError):
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(self._sealed(code))
                return True
        return False

    def _sealed(self, code: bytes) -> bytes:
        return hashlib.sha256(self._origin + code).digest() + code
