"""The one way in which segtool compiles a loop.

A kernel takes C-ordered arrays and scalars, writes into arrays that its caller made, and checks no bounds. Its
callees and constants stay in its own file, because numba's cache does not notice changes elsewhere.
"""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

F = TypeVar("F", bound=Callable[..., Any])

# These let loops use vector instructions, and unlike fastmath=True they keep isnan and isfinite.
OPTIONS: dict[str, Any] = {"fastmath": {"reassoc", "contract", "arcp", "nsz"}, "error_model": "numpy", "nogil": True}

FIRST_RUN = "compiling the inner loops for this machine, which takes some seconds; later runs reuse them"
NO_CACHE = "compiled loops cannot be kept, so every run compiles them; set NUMBA_CACHE_DIR to a writable folder"


def kernel(signature: str) -> Callable[[F], F]:
    """Compile a function for one signature, such as "void(f4[:, ::1], i8)", when it is first called."""

    def decorate(function: F) -> F:
        compiled = cache(lambda: _compile(function, signature))

        @wraps(function)
        def call(*arguments: Any) -> Any:
            return compiled()(*arguments)

        return cast(F, call)

    return decorate


def callee(function: F) -> F:
    """Mark a small function that only kernels of the same file call."""
    return cast(F, numba.njit(**OPTIONS)(function))


def _compile(function: Callable[..., Any], signature: str) -> Callable[..., Any]:
    dispatcher: Any = numba.njit(**OPTIONS)(function)
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return function
    try:
        dispatcher._cache = _ForgivingCache(function)
    except RuntimeError:  # no folder is writable
        _tell_once(NO_CACHE)
    dispatcher.compile(signature)
    dispatcher.disable_compile()
    return dispatcher


class _ForgivingCache(FunctionCache):
    """numba's cache, but quicker to load, and with a damaged file or a full disk costing only a compilation."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # numba would first import every implementation it has, scipy.linalg included. Only compiling needs them.
        rtsys.initialize(target_context)
        try:
            loaded = self._load_overload(sig, target_context)
        except Exception:  # unpickling a damaged file can raise anything
            loaded = None
            with suppress(OSError):
                self.flush()
        if loaded is None:
            _tell_once(FIRST_RUN)
        return loaded

    def save_overload(self, sig: Any, data: Any) -> None:
        try:
            super().save_overload(sig, data)
        except Exception:  # a full disk, or a damaged index that could not be replaced
            _tell_once(NO_CACHE)


@cache
def _tell_once(notice: str) -> None:
    logging.getLogger("segtool").warning(notice)
