"""Loading machine code into this process, with llvmlite."""

from functools import cache

import llvmlite
import llvmlite.binding as llvm

ENTRY = "segtool_kernel"  # the function of an object file that we call

llvm.initialize_native_target()
llvm.initialize_native_asmprinter()

_TRIPLE, _CPU, _FEATURES = llvm.get_process_triple(), llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()
PLATFORM = f"{_TRIPLE} {_CPU} {_FEATURES} {llvmlite.__version__}"  # code that was made for another is never loaded

# JITLink keeps code beside its constants, as the small code model needs. The older linker may put them far apart.
_jit = llvm.create_lljit_compiler(use_jit_link=True, suppress_errors=True)
_libraries: list[object] = []  # code stays in memory while its library is referenced


@cache
def target_machine() -> llvm.TargetMachine:
    """Return the code generator for this processor."""
    target = llvm.Target.from_triple(_TRIPLE)
    return target.create_target_machine(_CPU, _FEATURES, opt=3, reloc="pic", codemodel="small", jit=True)


def link(code: bytes) -> int:
    """Return the address of an object file's entry. Raise RuntimeError if it needs more than the C library."""
    builder = llvm.JITLibraryBuilder().add_object_img(code).add_current_process().export_symbol(ENTRY)
    _libraries.append(builder)  # takes up the name, which cannot be used again even if linking fails
    _libraries[-1] = library = builder.link(_jit, f"kernel {len(_libraries)}")
    return int(library[ENTRY])
