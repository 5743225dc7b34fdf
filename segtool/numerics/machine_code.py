"""From a Python function to machine code. Only this module imports numba, and only a first run imports it."""

import struct
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

import llvmlite.binding as llvm
import numba
from numba.extending import register_jitable

from segtool.numerics.linker import ENTRY, target_machine
from segtool.numerics.signature import Signature

# These let loops use vector instructions, and unlike fastmath=True they keep isnan and isfinite.
OPTIONS: dict[str, Any] = {"fastmath": {"reassoc", "contract", "arcp", "nsz"}, "error_model": "numpy"}
# No allocation, reference counts or Python objects, all of which need numba at run time.
STANDALONE: dict[str, Any] = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}


def object_file(function: Callable[..., Any], signature: Signature) -> bytes:
    """Compile a kernel for `linker.link`, and check that it takes its arguments as we will pass them."""
    dispatcher: Any = numba.njit(signature.text, **OPTIONS, **STANDALONE)(function)
    (compiled,) = dispatcher.overloads.values()
    text, name = dispatcher.inspect_llvm(compiled.signature.args), compiled.fndesc.mangled_name
    types = [argument.type for argument in llvm.parse_assembly(text).get_function(name).arguments]
    widths = [None if kind.is_pointer else kind.type_width for kind in types]
    if widths != [None if code == "P" else 8 * struct.calcsize(code) for code in signature.layout]:
        raise RuntimeError("numba has changed its calling convention")
    return target_machine().emit_object(llvm.parse_assembly(text + _entry(name, list(map(str, types)))))


def _entry(name: str, types: list[str]) -> str:
    """Return the LLVM text of a function that unpacks a struct, and calls `name` with its fields."""
    packed = f"{{{', '.join(types)}}}"
    fields = "\n".join(f"%field{index} = extractvalue {packed} %fields, {index}" for index in range(len(types)))
    arguments = ", ".join(f"{kind} %field{index}" for index, kind in enumerate(types))
    return f"""
        define i32 @{ENTRY}({packed}* %struct) {{
            %fields = load {packed}, {packed}* %struct
            {fields}
            %status = call i32 @"{name}"({arguments})
            ret i32 %status
        }}"""


def in_memory(function: Callable[..., Any], signature: Signature) -> Callable[..., Any]:
    """Compile a kernel in numba's usual way, for this process only."""
    return numba.njit(signature.text, nogil=True, **OPTIONS)(function)


def allow_calls(functions: Iterable[Callable[..., Any]]) -> None:
    """Let compiled code call these functions."""
    for function in functions:
        _register(function)


@cache
def _register(function: Callable[..., Any]) -> None:
    register_jitable(**OPTIONS)(function)
