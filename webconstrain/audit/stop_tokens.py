"""Decides which tokens end the output. Each is one that a file or the user names; none is guessed."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ..bundle.manifest import StopToken
from ..errors import PackagingError
from ..model.configs import Fact, ModelConfig
from ..model.families import TemplateSpec
from ..model.vocabulary import Claim, Vocabulary
from .findings import Audit

_OPTION = "--stop-token"
_END_OF_TURN = "the chat template's end of turn"
# Orders the suggestions in an error, and nothing else.
_SOUNDS_FINAL = re.compile(r"end(?!_header)|eo[stm]|^</s>$|return|stop", re.IGNORECASE)
_SUGGESTION_COUNT = 6

# The source of each chosen id.
_Chosen = dict[int, str]


@dataclass
class StopTokenChooser:
    vocabulary: Vocabulary
    vocab_size: int
    config: ModelConfig
    template: Fact[TemplateSpec] | None
    # The markers with which the chat template closes an answer, best first.
    end_of_turn_ids: list[int]
    audit: Audit
    # Beside a tokenizer object, requested ids come from a config that may be another model's.
    takes_text_ids: bool = True

    def choose(self, requested: Sequence[int | str]) -> list[StopToken]:
        if requested:
            chosen = self._requested(requested)
            if end_of_turn := self._end_of_turn(chosen):
                chosen |= end_of_turn
                self.audit.warn(
                    "stop-token-repaired",
                    f"The chat template ends an answer with {self._show(*end_of_turn)}, which {_OPTION} "
                    f"leaves out, so it was added. Pass {self._as_options(chosen)} to confirm.",
                )
        elif listed := self._explicit_list():
            chosen = self._from_list(listed)
        else:
            chosen = self._from_eos_fields()
        return [
            StopToken(id=token_id, text=self.vocabulary.name(token_id) or f"<id {token_id}>", source=source)
            for token_id, source in sorted(chosen.items())
        ]

    def _requested(self, requested: Sequence[int | str]) -> _Chosen:
        chosen: _Chosen = {}
        for token in requested:
            ids = self.vocabulary.find(token)
            if not ids:
                raise PackagingError(
                    f"{_OPTION} {token!r} is not a single token of {self.vocabulary.source}. "
                    + self._suggestions(),
                    code="stop-token-unknown",
                )
            for token_id in ids:
                if not 0 <= token_id < self.vocab_size:
                    hint = "" if self.vocabulary.knows_control_ids else " Pass the model's --vocab-size."
                    raise PackagingError(
                        f"{_OPTION} {token} is out of range: ids run from 0 to {self.vocab_size - 1}.{hint}",
                        code="stop-token-range",
                    )
                if not self._is_sound(token_id):
                    if isinstance(token, int) and not self.takes_text_ids:
                        raise PackagingError(
                            f"`stop_tokens` has {self._fault(token_id)}. Leave it out, or give its text if "
                            "the output is to end there.",
                            code="stop-token-ordinary",
                        )
                    self.audit.warn(
                        "stop-token-ordinary",
                        f"{_OPTION} gives {self._fault(token_id)}. It now ends the output, "
                        "and can be no part of it.",
                    )
                chosen[token_id] = _OPTION
        return chosen

    def _explicit_list(self) -> Fact[list[int]] | None:
        stated, template = self.config.stop_token_ids, self.template
        if stated and stated.value:
            if template and template.source == "--template" and all(map(self._is_sound, stated.value)):
                self._note_overridden(template.value, stated)
            return stated
        return self._template_list()

    def _template_list(self) -> Fact[list[int]] | None:
        if not self.template:
            return None
        spec = self.template.value
        if spec.stop_token_ids:
            return Fact(spec.stop_token_ids, f"template {spec.name}: stop_token_ids")
        claims = self._template_strings()
        named = self._sound(claims)
        return Fact(list(named), claims[0].source) if named else None

    def _template_strings(self) -> list[Claim]:
        if not self.template:
            return []
        spec = self.template.value
        return [Claim(text, f"template {spec.name}: stop_str") for text in spec.stop_str or []]

    def _note_overridden(self, template: TemplateSpec, stated: Fact[list[int]]) -> None:
        if template.stop_token_ids and set(template.stop_token_ids) != set(stated.value):
            self.audit.note(
                "template-overridden",
                f"{stated.source} comes before the stop tokens of the template {template.name}, "
                f"{template.stop_token_ids}. To use those, pass {_OPTION}.",
            )

    def _from_list(self, listed: Fact[list[int]]) -> _Chosen:
        """A list gains what the model ends its turn with. What the files name replaces any faulty ids."""
        sound = {token_id: listed.source for token_id in listed.value if self._is_sound(token_id)}
        faults = "; ".join(self._fault(token_id) for token_id in listed.value if token_id not in sound)
        chosen = (self._replacements() if faults else self._sound(self._stop_strings())) | sound
        chosen |= self._end_of_turn(chosen)
        if not chosen:
            raise PackagingError(
                f"{listed.source} has {faults}, and no other field names a control token. "
                f"Check that the tokenizer belongs to this model. {self._suggestions()}",
                code="no-stop-token",
            )
        if faults or chosen != sound:
            fault = f"with {faults}" if faults else "without a token that ends the model's answers"
            fix = f"Pass {self._as_options(chosen)} to confirm."
            if listed is self.config.stop_token_ids:
                fix = f'Change that line to "stop_token_ids": {json.dumps(sorted(chosen))}'
            self.audit.warn(
                "stop-token-repaired",
                f"{listed.source} is {listed.value}, {fault}. The right stop tokens are "
                f"{self._with_sources(chosen)}. {fix}",
            )
        elif left_out := {i: source for i, source in self._named().items() if i not in chosen}:
            self.audit.note(
                "stop-token-unlisted",
                f"{listed.source} leaves out {self._with_sources(left_out)}. The list is used as it is; if "
                f"the model ends its answers that way, pass {self._as_options(chosen | left_out)}.",
            )
        return chosen

    def _replacements(self) -> _Chosen:
        named, from_template = self._named(), self._sound_template()
        if from_template and (not named or (self.template and self.template.source == "--template")):
            return from_template
        return named

    def _end_of_turn(self, chosen: _Chosen) -> _Chosen:
        """The chat template's end-of-turn token, if `chosen` lacks it."""
        ids = list(filter(self._is_sound, self.end_of_turn_ids))
        return {ids[0]: _END_OF_TURN} if ids and chosen.keys().isdisjoint(ids) else {}

    def _from_eos_fields(self) -> _Chosen:
        claims = [*self._template_strings(), *self.config.eos, *self.vocabulary.eos]
        declared = self._named()
        end_of_turn = self._end_of_turn(declared)
        chosen = declared | end_of_turn
        faults = [
            f"{claim.source} has {fault}"
            for claim in claims
            if (fault := self._claim_fault(claim)) is not None
        ]
        name = self.config.template_name
        retired = name and not self.template
        if not chosen:
            if name and retired:
                faults.insert(0, f"{name.source} names the unknown template {name.value!r}")
            cause = "; ".join(faults) or "no config, template or tokenizer field declares one"
            raise PackagingError(
                f"No usable stop token: {cause}. {self._suggestions()}", code="no-stop-token"
            )

        used = ", ".join(self._show(token_id) for token_id in sorted(chosen))
        if name and retired:
            self.audit.warn(
                "template-unknown",
                f"{name.source} names {name.value!r}, a retired or unknown template, so the declared EOS "
                f"decides: {used}. Pass --template or {self._as_options(chosen)} to confirm.",
            )
        if faults:
            self.audit.warn(
                "stop-token-repaired",
                f"{'; '.join(faults)}. That is left out, and the stop tokens are {used}. "
                f"Change that line to name them, or pass {self._as_options(chosen)} to confirm.",
            )
        if end_of_turn:
            self.audit.warn(
                "stop-token-repaired",
                f"The chat template ends an answer with {self._show(*end_of_turn)}, which is no EOS. "
                f'The right stop tokens are {self._with_sources(chosen)}. Put "eos_token_id": '
                f"{sorted(chosen)} in generation_config.json, or pass {self._as_options(chosen)} to confirm.",
            )
        return chosen

    def _named(self) -> _Chosen:
        """The control tokens that the stop strings and the EOS fields name."""
        stop_strings = self._stop_strings() or self._template_strings()
        return self._sound([*stop_strings, *self.config.eos, *self.vocabulary.eos])

    def _stop_strings(self) -> list[Claim]:
        stated = self.config.stop_strings
        return self._template_strings() if stated is None else stated

    def _sound_template(self) -> _Chosen:
        listed = self._template_list()
        if not listed or not all(map(self._is_sound, listed.value)):
            return {}
        return dict.fromkeys(listed.value, listed.source)

    def _sound(self, claims: Iterable[Claim]) -> _Chosen:
        chosen: _Chosen = {}
        for claim in claims:
            for token_id in filter(self._is_sound, self.vocabulary.find(claim.token)):
                chosen.setdefault(token_id, claim.source)
        return chosen

    def _is_sound(self, token_id: int) -> bool:
        if not 0 <= token_id < self.vocab_size:
            return False
        if token_id in self.vocabulary:
            return self.vocabulary.is_marker(token_id)
        return not self.vocabulary.knows_control_ids

    def _claim_fault(self, claim: Claim) -> str | None:
        ids = self.vocabulary.find(claim.token)
        if any(map(self._is_sound, ids)):
            return None
        if ids:
            return self._fault(ids[0])
        # Beside a rank file, the name may well be that of a control token which only has an id.
        return f"{claim.token!r}, which is not a token" if self.vocabulary.knows_control_ids else None

    def _fault(self, token_id: int) -> str:
        if not 0 <= token_id < self.vocab_size:
            return f"id {token_id}, which is out of range for {self.vocab_size} ids"
        if token_id not in self.vocabulary:
            return f"id {token_id}, which the tokenizer does not have"
        return f"id {token_id}, which is the ordinary text {self.vocabulary.name(token_id)!r}"

    def _show(self, token_id: int) -> str:
        name = self.vocabulary.name(token_id)
        return f"{token_id} {name!r}" if name else str(token_id)

    def _with_sources(self, chosen: _Chosen) -> str:
        return ", ".join(f"{self._show(token_id)} ({source})" for token_id, source in sorted(chosen.items()))

    def _as_options(self, ids: Iterable[int]) -> str:
        return " ".join(f"{_OPTION} {token_id}" for token_id in sorted(ids))

    def _suggestions(self) -> str:
        vocabulary = self.vocabulary
        markers = list(filter(self._is_sound, vocabulary.markers()))
        likely = [token_id for token_id in markers if _SOUNDS_FINAL.search(vocabulary.name(token_id))]
        way_out = f"Pass {_OPTION} with an id or a text, or --template"
        if candidates := (likely or markers)[:_SUGGESTION_COUNT]:
            return f"{way_out}. Candidates: {', '.join(map(self._show, candidates))}."
        if not vocabulary.knows_control_ids:
            return f"{way_out}, and --vocab-size: a rank file does not list its control tokens."
        return f"{way_out}. The tokenizer has no control tokens to suggest."
