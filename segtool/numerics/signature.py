"""Calling a kernel's machine code, by the convention that numba gives its functions.

Such a function takes a place for its result, a place for an exception, and then the arguments; it returns 0 unless it
raised. An array is passed as two owners, its size, its item size, its data, its shape and its strides. We pack all of
this into one C struct, since ctypes is slow with many arguments.
"""

import re
import struct
from collections.abc import Callable
from ctypes import CFUNCTYPE, addressof, c_char, c_char_p, c_int
from typing import Any

import numpy as np

_start = (c_char * 0).from_buffer  # stands for the first byte of any buffer, even an empty one
_Places = c_char * 16  # for the result and the exception


class Signature:
    """The types of a text such as "void(f4[:, ::1], i8)", whose codes numba and NumPy share."""

    def __init__(self, text: str) -> None:
        (result, _), *parameters = re.findall(r"(\w+)(\[.*?\])?", text)
        self.text = text
        self._result = None if result == "void" else np.dtype(result).char
        self._parameters = [(np.dtype(code), axes.count(",") + 1 if axes else 0) for code, axes in parameters]
        fields = ("PPnnP" + "nn" * axes if axes else dtype.char for dtype, axes in self._parameters)
        self.layout = "PP" + "".join(fields)  # in the struct module's codes

    def function_at(self, address: int) -> Callable[..., Any]:
        """Return a function that checks its arguments, and runs the code at this address with the GIL released."""
        native, pack = CFUNCTYPE(c_int, c_char_p)(address), struct.Struct(self.layout).pack

        def call(*arguments: Any) -> Any:
            places = _Places()
            fields = [addressof(places), addressof(places) + 8]
            for given, (dtype, axes) in zip(arguments, self._parameters, strict=True):
                if not axes:
                    fields.append(given)  # packing checks it
                elif given.dtype == dtype and given.ndim == axes and given.flags.carray:
                    fields += (0, 0, given.size, given.itemsize, addressof(_start(given)), *given.shape, *given.strides)
                else:
                    raise TypeError(f"{self.text} takes writable C-ordered arrays; not {given.dtype}{given.shape}")
            if native(pack(*fields)):
                raise RuntimeError(f"a kernel {self.text} raised an exception; NUMBA_DISABLE_JIT=1 shows which")
            return self._result and struct.unpack_from(self._result, places)[0]

        return call
