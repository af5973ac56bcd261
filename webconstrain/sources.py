"""Finds what MODEL names: a folder, a file in one, a hub repository or a live tokenizer."""

import re
from dataclasses import dataclass
from os import PathLike, fspath
from pathlib import Path

from .audit import Audit
from .configs import CONFIG_NAMES, ModelConfig, read_config
from .errors import PackagingError
from .files import ModelFiles, exists, local_path
from .vocab.declarations import DECLARATION_NAMES, read_declarations
from .vocab.formats import choose_tokenizer_file, read_vocabulary
from .vocab.live import read_live_tokenizer, unwrap_tokenizer
from .vocab.vocab_json import MERGES_NAME
from .vocab.vocabulary import Vocabulary

# Also as web-llm's model list, MLC's command line and a browser's address bar write it.
_HUB_ID = re.compile(
    r"(?:https://huggingface\.co/|(?i:hf)://)?(?P<repo>\w[\w.-]*(?:/\w[\w.-]*)?)"
    r"(?:/(?:tree|resolve)/(?P<revision>[\w.-]+))?/?",
    re.ASCII,
)


@dataclass
class Model:
    name: str
    config: ModelConfig
    vocabulary: Vocabulary
    chat_template: str
    # The files that were read, or the tokenizer object.
    origin: object
    revision: str | None = None


def read_model(model: object, revision: str | None, audit: Audit) -> Model:
    if not isinstance(model, str | PathLike):
        _refuse_revision(revision, "a live tokenizer")
        return _read_object(unwrap_tokenizer(model), audit)

    given = fspath(model)
    if given and exists(path := local_path(given)):
        _refuse_revision(revision, given)
        folder = path if path.is_dir() else path.parent
        is_tokenizer = path != folder and path.name not in (*CONFIG_NAMES, *DECLARATION_NAMES, MERGES_NAME)
        files = ModelFiles.in_folder(folder)
        return _read_files(folder.resolve().name, files, path.name if is_tokenizer else None, audit)

    hub_id = _HUB_ID.fullmatch(given) if isinstance(model, str) else None
    if not hub_id:
        raise PackagingError(
            f"There is no folder or file {given!r}, and it is not a Hugging Face id such as owner/name.",
            code="not-found",
        )
    from .hub import open_repository

    files, commit = open_repository(hub_id["repo"], revision or hub_id["revision"])
    found = _read_files(hub_id["repo"], files, None, audit)
    found.revision = commit
    return found


def _read_files(name: str, files: ModelFiles, tokenizer_file: str | None, audit: Audit) -> Model:
    config = read_config(files)
    tokenizer_file = tokenizer_file or choose_tokenizer_file(files, config.tokenizer_files)
    declarations = read_declarations(files)
    vocabulary = read_vocabulary(files, tokenizer_file, declarations, audit)
    return Model(name, config, vocabulary, declarations.chat_template, files)


def _read_object(tokenizer: object, audit: Audit) -> Model:
    vocabulary, declarations = read_live_tokenizer(tokenizer, audit)
    name = str(getattr(tokenizer, "name_or_path", "") or getattr(tokenizer, "name", ""))
    # A manifest is published, so it holds no local path.
    if exists(name) or Path(name).is_absolute():
        name = Path(name).resolve().name
    name = name or type(tokenizer).__name__
    return Model(name, ModelConfig(), vocabulary, declarations.chat_template, tokenizer)


def _refuse_revision(revision: str | None, what: str) -> None:
    if revision is not None:
        raise PackagingError(
            f"--revision applies to a Hugging Face id, not to {what}. Leave it out.", code="bad-option"
        )
