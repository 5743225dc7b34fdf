"""The one way in which segtool compiles a loop.

numba compiles a kernel once, and its machine code is kept in a file. Later runs link that file without numba, whose
import takes longer than segmenting a photograph.

So a kernel takes C-ordered arrays and scalars, writes into arrays that its caller made, allocates and reshapes
nothing, and checks no bounds. Its callees and constants stay in its own file, since changes elsewhere go unnoticed.
"""

import logging
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from pathlib import Path
from typing import Any, TypeVar, cast

from segtool.numerics.code_cache import KeptCode
from segtool.numerics.signature import Signature

F = TypeVar("F", bound=Callable[..., Any])

# numba's own switches for finding faults. With one of them set, kernels are run by numba and not kept.
DEBUGGING = ("NUMBA_DISABLE_JIT", "NUMBA_BOUNDSCHECK")

FIRST_RUN = "compiling the inner loops for this machine, which takes some seconds; later runs reuse them"
NO_CACHE = "compiled loops cannot be kept, so every run compiles them; set NUMBA_CACHE_DIR to a writable folder"
NEEDS_NUMBA = "the loop {} cannot run without numba, so every run compiles it; -v shows why"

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


def _load(function: Callable[..., Any], signature: Signature, source: Path, origin: bytes) -> Callable[..., Any]:
    from segtool.numerics.linker import PLATFORM, link

    kept = KeptCode(source, function.__name__, PLATFORM, origin)
    debugging = any(os.environ.get(switch, "0") != "0" for switch in DEBUGGING)
    if not debugging and (code := kept.load()):
        with suppress(RuntimeError):  # it was linked to a library that this process lacks
            return signature.function_at(link(code))

    _tell_once(FIRST_RUN)
    from segtool.numerics import machine_code

    machine_code.allow_calls(_callees)
    if debugging:
        return machine_code.in_memory(function, signature)
    try:
        code = machine_code.object_file(function, signature)
        address = link(code)
    except Exception:  # a newer numba or another system must cost only time; a fault of the kernel is raised again
        logging.getLogger("segtool").info("the failure in full", exc_info=True)
        _tell_once(NEEDS_NUMBA.format(f"{function.__module__}.{function.__name__}"))
        return machine_code.in_memory(function, signature)
    if not kept.save(code):
        _tell_once(NO_CACHE)
    return signature.function_at(address)


@cache
def _tell_once(notice: str) -> None:
    logging.getLogger("segtool").warning(notice)
