import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared_data():
    if not os.environ.get("SEGTOOL_TEST_DATA"):
        pytest.skip("SEGTOOL_TEST_DATA does not name the folder of benchmark and format samples")
    return Path(os.environ["SEGTOOL_TEST_DATA"])
