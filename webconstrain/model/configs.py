"""What a model's configs state: every generation of mlc-chat-config.json, and the Hugging Face files."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Annotated, Any, Generic, TypeVar

from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field, PositiveInt

from ..errors import PackagingError
from ..files import ModelFiles, validate
from .vocabulary import Claim

MLC_CONFIG = "mlc-chat-config.json"
_HF_CONFIG, _GENERATION_CONFIG, _PARAMS = "config.json", "generation_config.json", "params.json"
GENERAL_CONFIG_NAMES = (MLC_CONFIG, _HF_CONFIG, _GENERATION_CONFIG)
CONFIG_NAMES = (*GENERAL_CONFIG_NAMES, _PARAMS)

# A model that also takes images or sound keeps its language model's fields in one of these, which can nest.
_LANGUAGE_SECTIONS = (
    *("thinker_config", "vlm_config", "text_config", "llm_config", "language_config", "lm_config"),
    *("language_model_config", "phi_config", "decoder_config", "decoder", "generator"),
)
_MAX_SECTION_DEPTH = 4
_ENCODER_TYPES = {
    *("albert", "bert", "camembert", "deberta", "deberta-v2", "distilbert", "electra", "modernbert"),
    *("mpnet", "nomic_bert", "roberta", "xlm-roberta"),
}
_ENCODER_HEADS = ("ForMaskedLM", "Classification", "ForQuestionAnswering", "EncoderModel", "ForCTC")
_SENTENCE_TRANSFORMERS_FILES = ("modules.json", "config_sentence_transformers.json")


def _as_list(value: Any) -> Any:
    return value if value is None or isinstance(value, list) else [value]


Ids = Annotated[list[int] | None, BeforeValidator(_as_list)]
Strings = Annotated[list[str] | None, BeforeValidator(_as_list)]
# Llama 2 writes -1 for "whatever the tokenizer has".
_Size = Annotated[PositiveInt | None, BeforeValidator(lambda size: None if size == -1 else size)]


class _Conversation(BaseModel):
    name: str | None = None
    # The first generation wrote `stop_tokens`, and a single `stop_str`.
    stop_token_ids: Ids = Field(default=None, validation_alias=AliasChoices("stop_token_ids", "stop_tokens"))
    stop_str: Strings = None
    roles: dict[str, str] | list[str] | None = None
    seps: Strings = None
    role_content_sep: str | None = None

    def turn_texts(self) -> dict[str, list[str]]:
        """By field, what it writes around a question and an answer."""
        roles = self.roles
        if isinstance(roles, dict):
            roles = [roles.get("user", ""), roles.get("assistant", "")]
        texts = {"roles": roles, "seps": self.seps, "role_content_sep": _as_list(self.role_content_sep)}
        return {name: stated for name, stated in texts.items() if stated is not None}


def _as_conversation(value: Any) -> Any:
    return {"name": value} if isinstance(value, str) else value or {}


class _TokenizerInfo(BaseModel):
    token_postproc_method: str | None = None
    strip_space_in_decode: bool | None = None


class _Sizes(BaseModel):
    vocab_size: _Size = None
    padded_vocab_size: _Size = None
    eos_token_id: Ids = None


class _MlcConfig(_Sizes):
    model_type: str | None = None
    model_task: str | None = None
    use_embedding_model: bool | None = None
    inner: _Sizes | None = Field(None, alias="model_config")
    conv_template: Annotated[_Conversation, BeforeValidator(_as_conversation)] = _Conversation()
    conv_config: Annotated[_Conversation, BeforeValidator(_as_conversation)] = _Conversation()
    tokenizer_files: Strings = None
    tokenizer_info: _TokenizerInfo | None = None
    token_table_postproc_method: str | None = None


class _HfConfig(_Sizes):
    model_config = ConfigDict(extra="allow")

    model_type: str | None = None
    architectures: Strings = None


Value = TypeVar("Value")


@dataclass(frozen=True)
class Fact(Generic[Value]):
    value: Value
    source: str


@dataclass
class ModelConfig:
    is_mlc: bool = False
    # Best first.
    vocab_sizes: list[Fact[int]] = field(default_factory=list)
    stop_token_ids: Fact[list[int]] | None = None
    stop_strings: list[Claim] | None = None
    eos: list[Claim] = field(default_factory=list)
    template_name: Fact[str] | None = None
    # What the conversation template writes around messages.
    turn_texts: list[str] = field(default_factory=list)
    vocab_type: Fact[str] | None = None
    strips_leading_space: Fact[bool] | None = None
    tokenizer_files: list[str] = field(default_factory=list)

    def add_sizes(self, sizes: _Sizes | None, prefix: str) -> None:
        for name in ("padded_vocab_size", "vocab_size"):
            if size := getattr(sizes, name, None):
                self.vocab_sizes.append(Fact(size, prefix + name))
                return

    def add_eos(self, sizes: _Sizes, prefix: str) -> None:
        self.eos += [Claim(token_id, f"{prefix}eos_token_id") for token_id in sizes.eos_token_id or []]


def read_config(files: ModelFiles) -> ModelConfig:
    mlc = files.optional_json(MLC_CONFIG, _MlcConfig)
    hf = files.optional_json(_HF_CONFIG, _HfConfig)
    if evidence := _embedding_evidence(files, mlc, hf):
        raise PackagingError(
            f"{files.place} is an embedding or encoder model ({evidence}). It generates no tokens, so "
            "there is nothing to constrain. Package a text-generation model.",
            code="embedding-model",
        )
    config = _from_mlc(mlc) if MLC_CONFIG in files else ModelConfig()
    nested = dict(_language_sections(hf.model_extra or {}, f"{_HF_CONFIG}: ", _MAX_SECTION_DEPTH))
    for prefix, part in nested.items():
        config.add_sizes(part, prefix)
    config.add_sizes(hf, f"{_HF_CONFIG}: ")
    if not config.vocab_sizes:  # Meta's and Mistral's own layout
        config.add_sizes(files.optional_json(_PARAMS, _Sizes), f"{_PARAMS}: ")
    config.add_eos(files.optional_json(_GENERATION_CONFIG, _Sizes), f"{_GENERATION_CONFIG}: ")
    config.add_eos(hf, f"{_HF_CONFIG}: ")
    for prefix, part in nested.items():
        config.add_eos(part, prefix)
    return config


def _language_sections(fields: dict[str, Any], prefix: str, depth: int) -> Iterator[tuple[str, _Sizes]]:
    """Innermost first, each with its path."""
    for name in _LANGUAGE_SECTIONS if depth else ():
        if isinstance(section := fields.get(name), dict):
            yield from _language_sections(section, f"{prefix}{name}.", depth - 1)
            yield f"{prefix}{name}.", validate(section, _Sizes, prefix + name)


def _from_mlc(mlc: _MlcConfig) -> ModelConfig:
    """As in web-llm, conv_config overrides conv_template field by field."""
    prefix = f"{MLC_CONFIG}: "
    config = ModelConfig(is_mlc=True, tokenizer_files=mlc.tokenizer_files or [])
    for part, conversation in (("conv_template", mlc.conv_template), ("conv_config", mlc.conv_config)):
        if conversation.stop_token_ids is not None:
            config.stop_token_ids = Fact(conversation.stop_token_ids, f"{prefix}{part}.stop_token_ids")
        if conversation.stop_str is not None:
            config.stop_strings = [Claim(text, f"{prefix}{part}.stop_str") for text in conversation.stop_str]
        if conversation.name and not config.template_name:
            config.template_name = Fact(conversation.name, prefix + part)
    turn_texts = mlc.conv_template.turn_texts() | mlc.conv_config.turn_texts()
    config.turn_texts = [text for texts in turn_texts.values() for text in texts]

    config.add_sizes(mlc, prefix)
    config.add_sizes(mlc.inner, f"{prefix}model_config.")
    config.add_eos(mlc, prefix)
    info = mlc.tokenizer_info or _TokenizerInfo()
    if info.token_postproc_method:
        config.vocab_type = Fact(info.token_postproc_method, f"{prefix}tokenizer_info.token_postproc_method")
    elif mlc.token_table_postproc_method:
        config.vocab_type = Fact(mlc.token_table_postproc_method, f"{prefix}token_table_postproc_method")
    if info.strip_space_in_decode is not None:
        source = f"{prefix}tokenizer_info.strip_space_in_decode"
        config.strips_leading_space = Fact(info.strip_space_in_decode, source)
    return config


def _embedding_evidence(files: ModelFiles, mlc: _MlcConfig, hf: _HfConfig) -> str | None:
    if mlc.use_embedding_model:
        return f"{MLC_CONFIG} sets use_embedding_model"
    if mlc.model_task == "embedding":
        return f"{MLC_CONFIG} has the model_task 'embedding'"
    for name, model_type in ((MLC_CONFIG, mlc.model_type), (_HF_CONFIG, hf.model_type)):
        if model_type and (model_type in _ENCODER_TYPES or model_type.endswith("embedding")):
            return f"{name} has the model_type {model_type!r}"
    if hf.architectures and all(name.endswith(_ENCODER_HEADS) for name in hf.architectures):
        return f"{_HF_CONFIG} has the architecture {hf.architectures[0]}"
    found = (name for name in _SENTENCE_TRANSFORMERS_FILES if name in files)
    return next((f"it has sentence-transformers' {name}" for name in found), None)
