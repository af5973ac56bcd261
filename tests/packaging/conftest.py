"""A model folder that a test may change."""

import shutil

import pytest

from tests.packaging.support import TINY_MODEL


@pytest.fixture
def model(tmp_path):
    """Ids 0 to 2 are <|endoftext|>, <|im_start|> and <|im_end|>, and id 5 is `#`."""
    return shutil.copytree(TINY_MODEL, tmp_path / "tiny-model")
