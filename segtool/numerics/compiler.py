"""The one way in which segtool compiles a loop.

A kernel takes C-ordered arrays and scalars, writes into arrays that its caller made, and checks no bounds. Its
callees and constants stay in its own file, because numba's cache does not notice changes elsewhere.
"""

from collections.abc import Callable
from functools import cache, wraps
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])

# These let loops use vector instructions, and unlike fastmath=True they keep isnan and isfinite.
OPTIONS: dict[str, Any] = {"fastmath": {"reassoc", "contract", "arcp", "nsz"}, "error_model": "numpy", "nogil": True}


def kernel(signature: str) -> Callable[[F], F]:
    """Compile a function for one signature, such as "void(f4[:, ::1], i8)", when it is first called."""

    def decorate(function: F) -> F:
        @cache
        def compiled() -> Callable[..., Any]:
            return numba.njit(signature, cache=True, **OPTIONS)(function)

        @wraps(function)
        def call(*arguments: Any) -> Any:
            return compiled()(*arguments)

        return cast(F, call)

    return decorate


def callee(function: F) -> F:
    """Mark a small function that only kernels of the same file call."""
    return cast(F, numba.njit(**OPTIONS)(function))
