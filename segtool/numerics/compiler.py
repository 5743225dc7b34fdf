"""The one way in which segtool compiles a loop.

numba compiles a kernel once. On x86-64 Linux its machine code is kept in a file, which later runs link without numba,
whose import takes longer than segmenting a photograph. Elsewhere, and where linking fails, numba's own cache keeps it.

So a kernel takes C-ordered arrays and scalars, writes into arrays that its caller made, allocates and reshapes
nothing, and checks no bounds. Its callees and constants stay in its own file, since changes elsewhere go unnoticed.
"""

import logging
import os
import platform
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar, cast

from segtool.numerics.code_cache import KeptCode
from segtool.numerics.signature import Signature

F = TypeVar("F", bound=Callable[..., Any])

# numba's own switches for finding faults. With one of them set, kernels are run by numba and not kept.
DEBUGGING = ("NUMBA_DISABLE_JIT", "NUMBA_BOUNDSCHECK")
NUMBA_CACHE = "SEGTOOL_NUMBA_CACHE"  # set to 1, it takes numba's cache on every system
CAN_LINK = sys.platform == "linux" and platform.machine() == "x86_64"  # llvmlite's linker is unsafe elsewhere
NOT_LINKABLE = b"numba"  # kept in place of code, so that a failure is not tried again by every run

FIRST_RUN = "compiling the inner loops for this machine, which takes some seconds; later runs reuse them"
NO_CACHE = "compiled loops cannot be kept, so every run compiles them; set NUMBA_CACHE_DIR to a writable folder"
NEEDS_NUMBA = "the loop {} cannot run without numba, so runs start more slowly; -v shows why"

_callees: list[Callable[..., Any]] = []
_loading = threading.Lock()
_read = cache(Path.read_bytes)


def kernel(signature: str) -> Callable[[F], F]:
    """Compile a function for one signature, such as "void(f4[:, ::1], i8)", when it is first called."""

    def decorate(function: F) -> F:
        source = Path(function.__code__.co_filename)
        origin = _read(source) + _read(Path(__file__).with_name("machine_code.py"))  # now: they may change as we run
        loaded = None

        @wraps(function)
        def call(*arguments: Any) -> Any:
            nonlocal loaded
            if loaded is None:
                with _loading:
                    loaded = loaded or _load(function, Signature(signature), source, origin)
            return loaded(*arguments)

        return cast(F, call)

    return decorate


def callee(function: F) -> F:
    """Mark a small function that only kernels of the same file call."""
    _callees.append(function)
    return function


def links() -> bool:
    """Whether this process links kept machine code, and so can do without numba."""
    return CAN_LINK and not _is_set(NUMBA_CACHE)


def _load(function: Callable[..., Any], signature: Signature, source: Path, origin: bytes) -> Callable[..., Any]:
    if any(map(_is_set, DEBUGGING)):
        return _compiler().in_memory(function, signature)
    if links() and (address := _link(function, signature, source, origin)):
        return signature.function_at(address)
    try:
        return _compiler().from_numbas_cache(function, signature, lambda: _tell_once(FIRST_RUN))
    except (RuntimeError, OSError):  # no folder can be written, or the disk is full
        _tell_once(FIRST_RUN)
        _tell_once(NO_CACHE)
        return _compiler().in_memory(function, signature)


def _link(function: Callable[..., Any], signature: Signature, source: Path, origin: bytes) -> int | None:
    """Return the address of a kernel's machine code, which is made if none is kept; or None if that fails."""
    kept = None
    try:
        from segtool.numerics.linker import PLATFORM, link

        kept = KeptCode(source, function.__name__, PLATFORM, origin)
        if code := kept.load():
            with suppress(RuntimeError):  # it was linked to a library that this process lacks
                return None if code == NOT_LINKABLE else link(code)
        _tell_once(FIRST_RUN)
        code = _compiler().object_file(function, signature)
        address = link(code)
    except Exception:  # this must cost only time; numba raises a fault of the kernel itself again
        logging.getLogger("segtool").info("the failure in full", exc_info=True)
        if kept:
            _tell_once(NEEDS_NUMBA.format(f"{function.__module__}.{function.__name__}"))
            kept.save(NOT_LINKABLE)
        return None
    if not kept.save(code):
        _tell_once(NO_CACHE)
    return address


def _compiler() -> ModuleType:
    from segtool.numerics import machine_code

    machine_code.allow_calls(_callees)
    return machine_code


def _is_set(switch: str) -> bool:
    return os.environ.get(switch, "0") not in ("", "0")


@cache
def _tell_once(notice: str) -> None:
    logging.getLogger("segtool").warning(notice)
