"""A model folder that a test may change, and the command line in this process."""

import shutil
import sys
from types import SimpleNamespace

import pytest

from tests.packaging.support import TINY_MODEL
from webconstrain.cli import main


@pytest.fixture
def model(tmp_path):
    """Ids 0 to 2 are <|endoftext|>, <|im_start|> and <|im_end|>, and id 5 is `#`."""
    return shutil.copytree(TINY_MODEL, tmp_path / "tiny-model")


@pytest.fixture
def cli(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["webconstrain", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit_info:
            main()
        captured = capsys.readouterr()
        return SimpleNamespace(code=exit_info.value.code, out=captured.out, err=captured.err)

    return run
