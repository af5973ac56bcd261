"""Reports what bears on the tokens' bytes: files that differ about them, and characters that none has."""

from ..model.configs import MLC_CONFIG, ModelConfig
from ..model.vocabulary import Vocabulary
from ..pieces import utf8
from .findings import Audit


def audit_tokenizer(vocabulary: Vocabulary, audit: Audit) -> None:
    """Reports where the tokenizer's own files contradict each other."""
    if clashes := vocabulary.clashes:
        first, count = clashes[0], len({clash.token_id for clash in clashes})
        audit.warn(
            "added-token-clash",
            f"{first.source} says that id {first.token_id} is {first.piece!r}, but {vocabulary.source} "
            f"has {vocabulary.name(first.token_id)!r} there (ids that differ: {count}). The bundle "
            "follows the tokenizer, as the browser's runtimes do. Check that both come from the same model.",
        )
    if vocabulary.overrules_decoder:
        audit.warn(
            "decoder-clash",
            f"{vocabulary.source} has byte-level pieces such as 'Ġthe', but a decoder that does not read "
            "them. The bundle reads them as byte-level. Use the publisher's original tokenizer.json.",
        )


def audit_decoding(config: ModelConfig, vocabulary: Vocabulary, audit: Audit) -> None:
    """The bundle always follows the tokenizer. Stock web-llm follows the config, and can be misled."""
    # Formats of raw bytes reach an engine converted, so the config describes some other file.
    if not config.is_mlc or vocabulary.type == "raw":
        return
    stated, strips = config.vocab_type, config.strips_leading_space
    if stated is None:
        misread = sum(utf8(vocabulary.pieces[i]) != token for i, token in vocabulary.text.items())
        audit.note(
            "vocab-type-unstated",
            f"{MLC_CONFIG} states no vocabulary type, so web-llm's own grammars would misread {misread:,} "
            f'ids. The bundle is not affected. Add "tokenizer_info": '
            f'{{"token_postproc_method": "{vocabulary.type}"}}',
        )
    elif stated.value != vocabulary.type:
        audit.warn(
            "vocab-type-clash",
            f"{stated.source} is {stated.value!r}, but {vocabulary.source} is {vocabulary.type}. The bundle "
            f'follows the tokenizer. Change that line to "{vocabulary.type}".',
        )
    if strips and strips.value != vocabulary.strips_leading_space:
        verb = "strips" if vocabulary.strips_leading_space else "keeps"
        audit.warn(
            "leading-space-clash",
            f"{strips.source} is {str(strips.value).lower()}, but {vocabulary.source} {verb} a leading "
            "space. The bundle follows the tokenizer.",
        )


def audit_coverage(tokens: list[bytes], audit: Audit) -> None:
    """Says so if some printable ASCII appears in no token, as `{` does not in T5."""
    spelled = set(b"".join(tokens))
    if missing := [chr(byte) for byte in range(0x20, 0x7F) if byte not in spelled]:
        audit.note(
            "bytes-missing",
            f"No token holds any of {''.join(missing)!r}. A constraint that needs one of these characters "
            "cannot be met with this vocabulary.",
        )
