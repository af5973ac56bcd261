"""Finds and reads what MODEL names: a folder, a file in one, a hub repository or a tokenizer object."""

import re
from dataclasses import dataclass
from os import PathLike, fspath
from pathlib import Path

from ..errors import PackagingError
from ..files import ModelFiles, exists, local_path
from ..pieces import is_bracketed
from .chat_templates import (
    CHAT_TEMPLATE_NAMES,
    JINJA_FILE,
    Templates,
    find_chat_templates,
    read_named_file,
    templates_of_object,
)
from .configs import CONFIG_NAMES, GENERAL_CONFIG_NAMES, Fact, ModelConfig, read_config
from .declarations import DECLARATION_NAMES, ROLES, read_declarations
from .tokenizers.formats import choose_tokenizer_file, read_vocabulary
from .tokenizers.objects import read_live_tokenizer, unwrap_tokenizer
from .tokenizers.vocab_json import MERGES_NAME
from .vocabulary import Vocabulary

# Also as web-llm's model list, MLC's command line and a browser's address bar write it.
_HUB_ID = re.compile(
    r"(?:https://huggingface\.co/|(?i:hf)://)?(?P<repo>\w[\w.-]*(?:/\w[\w.-]*)?)"
    r"(?:/(?:tree|resolve)/(?P<revision>[\w.-]+))?/?",
    re.ASCII,
)
# The id that an app passes to web-llm. A suffix such as -1k is no part of the repository's name.
_WEB_LLM_ID = re.compile(r"(?P<name>[\w.-]+-q\df\d+\w*-MLC)(?:-\d+k|-b\d+)?", re.ASCII)
_WEB_LLM_OWNER = "mlc-ai"
_BESIDE_TOKENIZER = (*CONFIG_NAMES, *DECLARATION_NAMES, *CHAT_TEMPLATE_NAMES, MERGES_NAME)


@dataclass
class Model:
    name: str
    config: ModelConfig
    vocabulary: Vocabulary
    chat_templates: Fact[Templates] | None
    # By role, such as bos_token. None says that the model has no such token.
    special_tokens: dict[str, str | None]
    # The files that were read, or the tokenizer object.
    origin: object
    revision: str | None = None

    @property
    def special_token_texts(self) -> dict[str, str]:
        """transformers has saved `use_auth_token` beside the tokens, and a manifest is published."""
        source = "".join(self.chat_templates.value.values()) if self.chat_templates else ""
        return {
            role: text
            for role, text in sorted(self.special_tokens.items())
            if text is not None and (role in ROLES or role in source or is_bracketed(text))
        }


def read_model(model: object, revision: str | None, chat_template: str | PathLike[str] | None) -> Model:
    """`chat_template` is a file that takes the place of the model's own templates."""
    templates, their_tokens = (None, {}) if chat_template is None else read_named_file(chat_template)
    if isinstance(model, str | PathLike):
        found = _read_place(model, revision, templates)
    else:
        _refuse_revision(revision, "a live tokenizer")
        found = _read_object(unwrap_tokenizer(model), templates)
    found.vocabulary.repair_decoder()
    found.special_tokens = {**found.vocabulary.special_tokens, **their_tokens, **found.special_tokens}
    return found


def repository_of(given: str) -> tuple[str, str | None] | None:
    """The hub repository that an id or a URL names, and the revision in it."""
    if web_llm_id := _WEB_LLM_ID.fullmatch(given):
        return f"{_WEB_LLM_OWNER}/{web_llm_id['name']}", None
    hub_id = _HUB_ID.fullmatch(given)
    return (hub_id["repo"], hub_id["revision"]) if hub_id else None


def _read_place(given: str | PathLike[str], revision: str | None, templates: Fact[Templates] | None) -> Model:
    if given and exists(path := local_path(given, code="not-found")):
        _refuse_revision(revision, fspath(given))
        folder = path if path.is_dir() else path.parent
        tokenizer_file = path.name if path != folder and path.name not in _BESIDE_TOKENIZER else None
        return _read_files(folder.resolve().name, ModelFiles.in_folder(folder), tokenizer_file, templates)

    repository = repository_of(given) if isinstance(given, str) else None
    if not repository:
        raise PackagingError(
            f"There is no folder or file {fspath(given)!r}, and it is neither a Hugging Face id such as "
            "owner/name nor a web-llm model's id.",
            code="not-found",
        )
    from .hub import open_repository

    repo_id, revision_in_url = repository
    needed = [*GENERAL_CONFIG_NAMES, *DECLARATION_NAMES, *([] if templates else [JINJA_FILE])]
    files, commit = open_repository(repo_id, revision or revision_in_url, needed)
    found = _read_files(repo_id, files, None, templates)
    found.revision = commit
    return found


def _read_files(
    name: str, files: ModelFiles, tokenizer_file: str | None, templates: Fact[Templates] | None
) -> Model:
    config = read_config(files)
    tokenizer_file = tokenizer_file or choose_tokenizer_file(files, config.tokenizer_files)
    declarations = read_declarations(files)
    templates = templates or find_chat_templates(files)
    # Last, so that a download which is cut short leaves a cache with no tokenizer, and not a wrong model.
    vocabulary = read_vocabulary(files, tokenizer_file, declarations)
    return Model(name, config, vocabulary, templates, declarations.special_tokens, files)


def _read_object(tokenizer: object, templates: Fact[Templates] | None) -> Model:
    vocabulary, declarations = read_live_tokenizer(tokenizer)
    name = str(getattr(tokenizer, "name_or_path", "") or getattr(tokenizer, "name", ""))
    # A manifest is published, so it holds no local path.
    if exists(name) or Path(name).is_absolute():
        name = Path(name).resolve().name
    name = name or type(tokenizer).__name__
    templates = templates or templates_of_object(tokenizer, vocabulary.source)
    return Model(name, ModelConfig(), vocabulary, templates, declarations.special_tokens, tokenizer)


def _refuse_revision(revision: str | None, what: str) -> None:
    if revision is not None:
        raise PackagingError(
            f"--revision applies to a Hugging Face id, not to {what}. Leave it out.", code="bad-option"
        )
