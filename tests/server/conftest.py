import shutil

import pytest

from tests.support.serve import TINY_MODEL


@pytest.fixture
def model(tmp_path):
    """A copy of the example MLC folder that a test may change."""
    return shutil.copytree(TINY_MODEL, tmp_path / "tiny")
