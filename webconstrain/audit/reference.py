"""Loads a model's tokenizer into transformers, for `--verify` to compare with."""

import codecs
import logging
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ..errors import PackagingError
from ..files import ModelFiles
from ..model.declarations import DECLARATION_NAMES
from ..model.reader import Model
from ..model.tokenizers.formats import Format, identify_format
from ..model.tokenizers.objects import is_transformers
from ..model.tokenizers.vocab_json import MERGES_NAME

# The name under which transformers looks for each format, and the classes that read it in versions 5 and 4.
# Naming the class keeps the one that a config names, which can be the model's own code, from loading.
_LOADERS: dict[Format, tuple[str, tuple[str, ...]]] = {
    "tokenizer.json": ("tokenizer.json", ("PreTrainedTokenizerFast",)),
    "vocab.json": ("vocab.json", ("GPT2Tokenizer",)),
    "sentencepiece": ("tokenizer.model", ("TokenizersBackend", "LlamaTokenizer")),
    "tekken": ("tekken.json", ("MistralCommonBackend", "MistralCommonTokenizer")),
    "tiktoken": ("tokenizer.model", ()),
}


def load_reference(model: Model) -> Any:
    """A transformers tokenizer, or None where transformers has no reader."""
    files, name = model.origin, model.vocabulary.source
    if not isinstance(files, ModelFiles):
        return files if is_transformers(files) else None
    kind = identify_format(name, files.read(name))
    if kind not in _LOADERS:
        return None

    import transformers

    staged_name, class_names = _LOADERS[kind]
    beside = [*DECLARATION_NAMES, *([MERGES_NAME] if kind == "vocab.json" else [])]
    staged = {other: other for other in beside if other in files} | {staged_name: name}
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity(logging.CRITICAL)
    # Copies, so that transformers sees this one tokenizer under the name it expects, and no byte order mark.
    with TemporaryDirectory() as folder:
        for new_name, old_name in staged.items():
            Path(folder, new_name).write_bytes(files.read(old_name).removeprefix(codecs.BOM_UTF8))
        try:
            if kind == "tiktoken":
                return _convert_ranks(Path(folder, staged_name))
            loader = next(getattr(transformers, name) for name in class_names if hasattr(transformers, name))
            return loader.from_pretrained(folder, local_files_only=True)
        except Exception as error:  # it raises every kind, a bare Exception too
            cause = " ".join(str(error).split())[:300] or type(error).__name__
            raise PackagingError(
                f"transformers cannot load {name} to verify against: {cause}\nPackage without --verify.",
                code="missing-extra" if isinstance(error, ImportError) else "verify-unavailable",
            ) from error
        finally:
            transformers.logging.set_verbosity(verbosity)


def _convert_ranks(path: Path) -> Any:
    converter = import_module("transformers.convert_slow_tokenizer").TikTokenConverter
    converted = converter(vocab_file=str(path), additional_special_tokens=[]).converted()
    return import_module("transformers").PreTrainedTokenizerFast(tokenizer_object=converted)
