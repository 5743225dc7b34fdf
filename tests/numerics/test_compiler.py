import logging
import runpy
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from struct import error as PackingError

import numba
import numpy as np
import pytest

import segtool
from segtool.numerics import compiler

linked = pytest.mark.skipif(not compiler.CAN_LINK, reason="machine code is linked only on x86-64 Linux")
either_way = pytest.mark.parametrize("way", [pytest.param("linked", marks=linked), "numba's cache"])

SOURCE = """
import numpy as np
from segtool.numerics.compiler import callee, kernel

@callee
def times(number):
    return 2 * number

@kernel("i8(i8)")
def double(number):
    return times(number)

@kernel("f8(u1, f4[:, ::1], b1, f4, u2[:, :, ::1], f8, i4)")
def mixed(byte, plane, flag, single, block, wide, whole):
    for row in range(plane.shape[0]):
        plane[row, -1] = block[row, -1, -1] + single
    return byte + wide + whole + plane.size + 1000 * flag

@kernel("i8(i8)")
def allocating(count):
    return np.ones(count, np.int64).sum()

@kernel("void(i8)")
def raising(number):
    if number:
        raise ValueError("no")
"""


@pytest.fixture
def source(tmp_path):
    (tmp_path / "install").mkdir()
    (path := tmp_path / "install" / "loops.py").write_text(SOURCE)
    return path


@pytest.fixture
def way():
    return "linked"


@pytest.fixture
def fresh(source, tmp_path, monkeypatch, caplog, way):
    """Return the kernels as a new process would have them."""
    for variable in ("NUMBA_CACHE_DIR", *compiler.DEBUGGING):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv(compiler.NUMBA_CACHE, "0" if way == "linked" else "1")
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "user"))
    monkeypatch.setattr(logging.getLogger("segtool"), "handlers", [])
    caplog.set_level(logging.WARNING, "segtool")

    def load(name):
        caplog.clear()
        compiler._tell_once.cache_clear(), compiler._read.cache_clear()
        return runpy.run_path(str(source), run_name="__main__")[name]

    return load


@pytest.fixture
def notices(fresh, caplog):
    def run(answer=42):
        assert fresh("double")(21) == answer
        return caplog.messages

    return run


@either_way
def test_only_the_first_run_compiles_and_it_says_so(notices):
    assert notices() == [compiler.FIRST_RUN]
    assert notices() == []


@pytest.mark.parametrize("harm", [lambda old: b"", lambda old: old[:100], lambda old: old[:200] + b"?!" + old[202:]])
@linked
def test_a_damaged_cache_is_mended(notices, tmp_path, harm):
    notices()
    (path,) = tmp_path.rglob("*.kernel")
    path.write_bytes(harm(path.read_bytes()))
    assert notices() == [compiler.FIRST_RUN]
    assert notices() == []


@either_way
def test_a_changed_source_is_compiled_again(notices, source):
    notices()
    source.write_text(SOURCE.replace("2 * number", "3 * number"))
    assert notices(63) == [compiler.FIRST_RUN]


@linked
def test_each_processor_keeps_its_own_code(notices, monkeypatch):
    notices()
    with monkeypatch.context() as patch:
        patch.setattr("segtool.numerics.linker.PLATFORM", "another")
        assert notices() == [compiler.FIRST_RUN]
    assert notices() == []


@linked
def test_an_install_that_cannot_be_written_to_uses_the_users_cache(notices, source, tmp_path):
    (source.parent / "__pycache__").touch()
    assert (notices(), notices()) == ([compiler.FIRST_RUN], [])
    assert len(list(tmp_path.glob("user/segtool/*.kernel"))) == 1


@linked
def test_kernels_run_where_they_cannot_be_kept(notices, source, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(source / "below a file"))
    assert notices() == [compiler.FIRST_RUN, compiler.NO_CACHE]


@either_way
def test_arguments_of_every_width_arrive_from_several_threads(fresh):
    mixed, meeting = fresh("mixed"), threading.Barrier(4, timeout=60)
    block = np.arange(60, dtype=np.uint16).reshape(3, 4, 5)

    def call(rows):
        plane = np.zeros((rows, 2), np.float32)
        meeting.wait()
        return mixed(200, plane, np.True_, np.float32(0.5), block, 0.25, -7), plane.tolist()

    with ThreadPoolExecutor(4) as threads:
        for rows, result in enumerate(threads.map(call, range(4))):
            assert result == (1193.25 + 2 * rows, [[0, 19.5], [0, 39.5], [0, 59.5]][:rows])


@linked
def test_wrong_arguments_are_refused(fresh):
    mixed, plane, block = fresh("mixed"), np.zeros((2, 2), np.float32), np.zeros((2, 1, 1), np.uint16)
    for wrong in (plane.astype(float), plane.astype(">f4"), plane[0], plane.T, np.broadcast_to(plane, (2, 2))):
        with pytest.raises(TypeError, match="C-ordered"):
            mixed(1, wrong, True, 1, block, 1, 1)
    for wrong in (256, 1.5, plane):
        with pytest.raises((PackingError, TypeError)):
            mixed(wrong, plane, True, 1, block, 1, 1)
    with pytest.raises(ValueError, match="longer"):
        mixed(1, plane)


@linked
def test_an_exception_is_not_lost(fresh, monkeypatch):
    assert fresh("raising")(0) is None
    with pytest.raises(RuntimeError, match="raised"):
        fresh("raising")(1)
    monkeypatch.setenv("NUMBA_BOUNDSCHECK", "1")
    with pytest.raises(ValueError, match="no"):
        fresh("raising")(1)


@linked
def test_a_kernel_that_needs_numba_still_runs(fresh, caplog):
    assert fresh("allocating")(5) == 5
    assert "__main__.allocating cannot run without numba" in caplog.text
    assert fresh("allocating")(5) == 5
    assert caplog.messages == []  # nothing is compiled again


@linked
def test_a_linker_that_cannot_be_loaded_costs_one_compilation(notices, monkeypatch):
    monkeypatch.setitem(sys.modules, "segtool.numerics.linker", None)
    assert (notices(), notices()) == ([compiler.FIRST_RUN], [])


@pytest.mark.parametrize("way", ["numba's cache"])
@pytest.mark.parametrize(("pattern", "length"), [("*.nbi", 0), ("*.nbi", 40), ("*.nbc", 0), ("*.nbc", 500)])
def test_numbas_cache_is_mended_after_a_full_disk(notices, tmp_path, pattern, length):
    notices()
    (path,) = tmp_path.rglob(pattern)
    path.write_bytes(path.read_bytes()[:length])
    assert (notices(), notices()) == ([compiler.FIRST_RUN], [])


@pytest.mark.parametrize("way", ["numba's cache"])
def test_kernels_run_where_numba_can_keep_nothing(notices, monkeypatch):
    def read_only(*arguments, **options):
        raise PermissionError

    monkeypatch.setattr("os.makedirs", read_only)
    assert notices() == [compiler.FIRST_RUN, compiler.NO_CACHE]


@linked
def test_every_kernel_of_segtool_loads_without_numba(monkeypatch):
    monkeypatch.delenv(compiler.NUMBA_CACHE, raising=False)
    top = Path(segtool.__file__).parents[1]
    files = [path.relative_to(top) for path in top.glob("segtool/**/*.py") if b"\n@kernel(" in path.read_bytes()]
    script = """
import contextlib, importlib, sys
for module in sys.argv[1:]:
    for value in vars(importlib.import_module(module)).values():
        if getattr(getattr(value, "__code__", None), "co_filename", "").endswith("compiler.py") and hasattr(value, "__wrapped__"):
            with contextlib.suppress(ValueError):  # it loads, and then misses its arguments
                value()
print("numba" in sys.modules, "llvmlite" in sys.modules)
"""  # noqa: E501
    command = [sys.executable, "-c", script, *(".".join(path.with_suffix("").parts) for path in files)]
    subprocess.run(command, check=True)
    again = subprocess.run(command, capture_output=True, text=True, check=True)
    assert again.stdout == "False True\n", again.stderr
