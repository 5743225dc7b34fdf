"""From a Python function to machine code. Only this module imports numba."""

import struct
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

import llvmlite.binding as llvm
import numba
from numba.core import event
from numba.extending import register_jitable

from segtool.numerics.signature import Signature

# These let loops use vector instructions, and unlike fastmath=True they keep isnan and isfinite.
OPTIONS: dict[str, Any] = {"fastmath": {"reassoc", "contract", "arcp", "nsz"}, "error_model": "numpy"}
# No allocation, reference counts or Python objects, all of which need numba at run time.
STANDALONE: dict[str, Any] = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}


def object_file(function: Callable[..., Any], signature: Signature) -> bytes:
    """Compile a kernel for `linker.link`, and check that it takes its arguments as we will pass them."""
    from segtool.numerics.linker import ENTRY, target_machine  # not every system can load it

    dispatcher: Any = numba.njit(signature.text, **OPTIONS, **STANDALONE)(function)
    (compiled,) = dispatcher.overloads.values()
    text, name = dispatcher.inspect_llvm(compiled.signature.args), compiled.fndesc.mangled_name
    types = [argument.type for argument in llvm.parse_assembly(text).get_function(name).arguments]
    widths = [None if kind.is_pointer else kind.type_width for kind in types]
    if widths != [None if code == "P" else 8 * struct.calcsize(code) for code in signature.layout]:
        raise RuntimeError("numba has changed its calling convention")
    return target_machine().emit_object(llvm.parse_assembly(text + _entry(ENTRY, name, list(map(str, types)))))


def _entry(entry: str, name: str, types: list[str]) -> str:
    """Return the LLVM text of a function that unpacks a struct, and calls `name` with its fields."""
    packed = f"{{{', '.join(types)}}}"
    fields = "\n".join(f"%field{index} = extractvalue {packed} %fields, {index}" for index in range(len(types)))
    arguments = ", ".join(f"{kind} %field{index}" for index, kind in enumerate(types))
    return f"""
        define i32 @{entry}({packed}* %struct) {{
            %fields = load {packed}, {packed}* %struct
            {fields}
            %status = call i32 @"{name}"({arguments})
            ret i32 %status
        }}"""


def in_memory(function: Callable[..., Any], signature: Signature) -> Callable[..., Any]:
    """Compile a kernel in numba's usual way, for this process only."""
    return numba.njit(signature.text, nogil=True, **OPTIONS)(function)


def from_numbas_cache(
    function: Callable[..., Any], signature: Signature, on_compile: Callable[[], None]
) -> Callable[..., Any]:
    """Load a kernel from numba's cache, or compile it into that. Raise RuntimeError or OSError if it cannot be kept."""
    dispatcher: Any = numba.njit(nogil=True, cache=True, **OPTIONS)(function)
    with event.install_listener("numba:compile", _Announcer(on_compile)):
        try:
            dispatcher.compile(signature.text)
        except Exception:  # a damaged file fails in many ways; any other fault comes again
            dispatcher.recompile()  # which empties the kernel's cache
            dispatcher.compile(signature.text)
    dispatcher.disable_compile()
    return dispatcher


class _Announcer(event.Listener):
    """Calls a function when numba begins to compile, and so not when it finds the code in its cache."""

    def __init__(self, announce: Callable[[], None]) -> None:
        self._announce = announce

    def on_start(self, event: Any) -> None:
        self._announce()

    def on_end(self, event: Any) -> None:
        pass


def allow_calls(functions: Iterable[Callable[..., Any]]) -> None:
    """Let compiled code call these functions."""
    for function in functions:
        _register(function)


@cache
def _register(function: Callable[..., Any]) -> None:
    register_jitable(**OPTIONS)(function)
