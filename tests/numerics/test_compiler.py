import errno
import logging

import pytest
from numba.core import caching, config

from segtool.numerics import compiler


def double(number):
    return 2 * number


@pytest.fixture
def fresh_run(tmp_path, monkeypatch, caplog):
    """Use a kernel as a new process would, and return the notices that it gave."""
    monkeypatch.setattr(config, "CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(logging.getLogger("segtool"), "handlers", [])
    caplog.set_level(logging.WARNING, "segtool")

    def run():
        caplog.clear()
        compiler._tell_once.cache_clear()
        assert compiler.kernel("i8(i8)")(double)(21) == 42
        return caplog.messages

    return run


def test_only_the_first_run_compiles_and_it_says_so(fresh_run):
    assert fresh_run() == [compiler.FIRST_RUN]
    assert fresh_run() == []


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("kept", [0, 100])
def test_a_damaged_cache_is_mended(fresh_run, tmp_path, suffix, kept):
    fresh_run()
    (path,) = tmp_path.rglob(f"*.{suffix}")
    path.write_bytes(path.read_bytes()[:kept])
    assert fresh_run() == [compiler.FIRST_RUN]
    assert fresh_run() == []


@pytest.mark.parametrize(
    ("owner", "method", "code"),
    [(caching._CacheLocator, "ensure_cache_path", errno.EROFS), (caching.IndexDataCacheFile, "save", errno.ENOSPC)],
)
def test_kernels_run_where_they_cannot_be_kept(fresh_run, monkeypatch, owner, method, code):
    def fail(*arguments):
        raise OSError(code, "refused")

    monkeypatch.setattr(owner, method, fail)
    assert compiler.NO_CACHE in fresh_run()
