"""Holds what the configs say about the vocabulary against the tokenizer itself."""

from .audit import Audit
from .configs import MLC_CONFIG, Fact, ModelConfig
from .errors import PackagingError
from .limits import MAX_VOCAB_SIZE, check_limit
from .vocab.pieces import from_byte_level, looks_byte_level, utf8
from .vocab.vocabulary import Vocabulary

# Models pad to a round number, by a few hundred ids as a rule. A tenth more suggests another tokenizer.
_PLAUSIBLE_PADDING_SHARE = 0.1
_PLAUSIBLE_PADDING_COUNT = 4096


def repair_decoder(vocabulary: Vocabulary, audit: Audit) -> None:
    """transformers 5 imposes each class's own decoder, so Llama's can land on a byte-level vocabulary."""
    if vocabulary.type == "byte_level" or not looks_byte_level(vocabulary.pieces.values()):
        return
    audit.warn(
        "decoder-clash",
        f"{vocabulary.source} has byte-level pieces such as 'Ġthe', but a decoder that does not read them. "
        "The bundle reads them as byte-level. Use the publisher's original tokenizer.json.",
    )
    vocabulary.type, vocabulary.strips_leading_space = "byte_level", False
    for token_id in vocabulary.text:
        vocabulary.text[token_id] = from_byte_level(vocabulary.pieces[token_id])


def choose_vocab_size(
    requested: int | None, config: ModelConfig, vocabulary: Vocabulary, audit: Audit
) -> Fact[int]:
    """The number of logits, which is the model's to say."""
    if requested is not None:
        size = Fact(requested, "--vocab-size")
    elif config.vocab_sizes:
        size = config.vocab_sizes[0]
        if other := next((other for other in config.vocab_sizes if other.value != size.value), None):
            audit.warn(
                "vocab-size-clash",
                f"{size.source} is {size.value}, but {other.source} is {other.value}. The bundle has "
                f"{size.value} ids; pass --vocab-size if the model has another number of logits.",
            )
    else:
        audit.note(
            "vocab-size-unstated",
            f"No config states the model's vocab_size, so the bundle has the tokenizer's {vocabulary.size} "
            "ids. If the model pads its vocabulary, pass --vocab-size.",
        )
        return Fact(vocabulary.size, vocabulary.source)

    check_limit(size.source, size.value, MAX_VOCAB_SIZE)
    padding = size.value - vocabulary.size
    if padding < 0:
        _check_overhang(size, config, vocabulary, audit)
    elif requested is None and padding > max(_PLAUSIBLE_PADDING_COUNT, size.value * _PLAUSIBLE_PADDING_SHARE):
        audit.warn(
            "vocab-size-padding",
            f"{size.source} is {size.value}, but {vocabulary.source} has only {vocabulary.size} ids. That is "
            "more than padding explains: check that the tokenizer belongs to this model.",
        )
    return size


def _check_overhang(size: Fact[int], config: ModelConfig, vocabulary: Vocabulary, audit: Audit) -> None:
    """Gemma 3 1B has no logit for its image token. That is harmless; losing text or a stop is not."""
    stops = config.stop_token_ids.value[:] if config.stop_token_ids else []
    for claim in config.eos + vocabulary.eos:
        stops += vocabulary.find(claim.token)
    needed = [*vocabulary.text, *(token_id for token_id in stops if token_id in vocabulary.control)]
    if max(needed) >= size.value:
        raise PackagingError(
            f"The tokenizer is larger than the model: {vocabulary.source} has {vocabulary.size} ids, but "
            f"{size.source} is {size.value}. Check that the tokenizer belongs to this model, or pass the "
            "right --vocab-size.",
            code="tokenizer-too-large",
        )
    audit.note(
        "control-tokens-dropped",
        f"{vocabulary.source} has {vocabulary.size} ids and {size.source} is {size.value}. Only control "
        "tokens lie past the model's size, and the bundle leaves them out.",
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
