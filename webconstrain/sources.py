"""Finds what MODEL names: a folder, a file in one, a hub repository or a live tokenizer."""

import re
from dataclasses import dataclass
from os import PathLike, fspath
from pathlib import Path

from .audit import Audit
from .configs import CONFIG_NAMES, ModelConfig, read_config
from .errors import PackagingError
from .files import ModelFiles
from .vocab.declarations import read_declarations
from .vocab.formats import choose_tokenizer_file, read_vocabulary
from .vocab.vocabulary import Vocabulary

_HUB_ID = re.compile(
    r"(?:https://huggingface\.co/|HF://)?(\w[\w.-]*(?:/\w[\w.-]*)?)(?:/|/(?:tree|resolve)/main/?)?", re.ASCII
)


@dataclass
class Model:
    name: str
    config: ModelConfig
    vocabulary: Vocabulary
    chat_template: str
    revision: str | None = None
    files: ModelFiles | None = None


def read_model(model: object, revision: str | None, audit: Audit) -> Model:
    if not isinstance(model, str | PathLike):
        raise PackagingError(f"{type(model).__name__} is not a path or a hub id.", code="unknown-tokenizer")

    given = fspath(model)
    path = Path(given).expanduser()
    if given and path.exists():
        _refuse_revision(revision, given)
        folder = path if path.is_dir() else path.parent
        chosen = None if path.is_dir() or path.name in CONFIG_NAMES else path.name
        return _read_files(folder.resolve().name, ModelFiles.in_folder(folder), chosen, audit)

    hub_id = _HUB_ID.fullmatch(given) if isinstance(model, str) else None
    if not hub_id:
        raise PackagingError(
            f"There is no folder or file {given!r}, and it is not a Hugging Face id such as owner/name.",
            code="not-found",
        )
    from .hub import open_repository

    files, commit = open_repository(hub_id[1], revision)
    found = _read_files(hub_id[1], files, None, audit)
    found.revision = commit
    return found


def _read_files(name: str, files: ModelFiles, tokenizer_file: str | None, audit: Audit) -> Model:
    config = read_config(files)
    tokenizer_file = tokenizer_file or choose_tokenizer_file(files, config.tokenizer_files)
    declarations = read_declarations(files)
    vocabulary = read_vocabulary(files, tokenizer_file, declarations, audit)
    return Model(name, config, vocabulary, declarations.chat_template, files=files)


def _refuse_revision(revision: str | None, what: str) -> None:
    if revision is not None:
        raise PackagingError(
            f"--revision applies to a Hugging Face id, not to {what}. Leave it out.", code="bad-option"
        )
