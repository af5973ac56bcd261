"""Tries the model's chat templates, and finds the tokens with which they end an answer."""

from ..errors import PackagingError
from ..limits import MAX_TEMPLATE_CHARACTERS, check_limit
from ..model.chat_templates import OPTION
from ..model.configs import Fact
from ..model.families import TemplateSpec
from ..model.reader import Model
from ..model.vocabulary import Vocabulary
from ..sandbox.client import TemplateFailure
from ..sandbox.features import unsupported_features
from ..sandbox.samples import MessageLost, Sample, render_sample
from .findings import Audit

_MOST_CLOSING_MARKERS = 4


def audit_chat_templates(model: Model, audit: Audit) -> Sample | None:
    """The sample of the template that the engines use for a request with no tools, if that works."""
    if not model.chat_templates:
        return None
    templates, source = model.chat_templates.value, model.chat_templates.source
    chief = "default" if "default" in templates else next(iter(templates))
    samples: dict[str, Sample] = {}
    faults = [] if chief == "default" else [f"None of the chat templates from {source} is named 'default'"]
    for name in filter(templates.__contains__, dict.fromkeys([chief, "tool_use"])):
        try:
            samples[name] = render_sample(
                templates[name], model.special_token_texts, with_tools=name == "tool_use"
            )
        except MessageLost as failure:
            raise PackagingError(
                f"The {name} chat template, from {source}, {failure}, so the model would answer without "
                f"reading it. Make it write each message's `content`, or pass another with {OPTION} FILE.",
                code="chat-template-broken",
            ) from failure
        except TemplateFailure as failure:
            faults.append(f"The {name} chat template, from {source}, {failure}")
        else:  # the sandbox has shown that it parses in good time
            _refuse_unsupported(templates[name], f"The {name} chat template, from {source},")
    for fault in faults:
        if source == OPTION:
            raise PackagingError(f"{fault}. Correct the file, or give another.", code="chat-template-broken")
        audit.warn("chat-template-broken", f"{fault}. Chat requests may fail on it: pass {OPTION} FILE.")
    return samples.get(chief)


def _refuse_unsupported(template: str, subject: str) -> None:
    check_limit("The chat template's length", len(template), MAX_TEMPLATE_CHARACTERS)
    uses = [f"{feature} (line {line})" for feature, line in unsupported_features(template).items()]
    if uses:
        raise PackagingError(
            f"{subject} uses {', '.join(uses)}, which the engines cannot run. "
            f"Write that part another way, and pass the file with {OPTION} FILE.",
            code="chat-template-broken",
        )


def end_of_turn_ids(sample: Sample | None, vocabulary: Vocabulary) -> list[int]:
    """The markers that close an answer, best first. The model can stop if any of them is a stop token.

    They are the ones that follow an answer wherever it stands: Phi adds its EOS after the last one only.
    Failing that, the last answer decides (gpt-oss), and then an earlier one (GLM, which stops on `<|user|>`).
    """
    if not sample:
        return []
    markers = {vocabulary.pieces[i]: i for i in reversed(vocabulary.markers()) if vocabulary.pieces[i]}
    last = _leading_markers(sample.after_last_answer, markers)
    earlier = _leading_markers(sample.after_earlier_answer, markers)
    shared = [token_id for n, token_id in enumerate(last, 1) if last[:n] == earlier[:n]]
    return sorted(shared or last[:1] or earlier[:1], key=lambda token_id: token_id not in vocabulary.control)


def _leading_markers(text: str, markers: dict[str, int]) -> list[int]:
    ids: list[int] = []
    rest = text.lstrip()
    for _ in range(_MOST_CLOSING_MARKERS):
        if not (name := max(filter(rest.startswith, markers), key=len, default="")):
            break
        ids.append(markers[name])
        rest = rest.removeprefix(name)
    return ids


def follows_older_template(
    model: Model, named: Fact[TemplateSpec] | None, end_of_turn: list[int], audit: Audit
) -> bool:
    """Whether the Jinja template is to be left out, as another family's than the one that the config names.

    A config of MLC's first generation has only that name, so its stop tokens are all there is to compare.
    """
    config, jinja = model.config, model.chat_templates
    if not (named and jinja and end_of_turn) or config.turn_texts or config.stop_token_ids:
        return False
    stops = named.value.stop_token_ids or []
    is_asked_for = jinja.source == OPTION or named.source == "--template"
    if is_asked_for or not stops or set(stops) & set(end_of_turn) or set(stops) - model.vocabulary.control:
        return False
    audit.note(
        "chat-template-left-out",
        f"The chat template from {jinja.source} ends a turn otherwise than {named.value.name}, which "
        f"{named.source} names, so the bundle leaves it out. To use it, pass it with {OPTION} FILE.",
    )
    return True
