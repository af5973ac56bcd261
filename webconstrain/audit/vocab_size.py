"""Decides the bundle's size, and holds it against the tokenizer's."""

from ..errors import PackagingError
from ..limits import MAX_VOCAB_SIZE, check_limit
from ..model.configs import Fact, ModelConfig
from ..model.vocabulary import Vocabulary
from .findings import Audit

# Models pad to a round number, by a few hundred ids as a rule. A tenth more suggests another tokenizer.
_PLAUSIBLE_PADDING_SHARE = 0.1
_PLAUSIBLE_PADDING_COUNT = 4096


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
