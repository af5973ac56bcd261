"""`--verify`: holds a bundle against transformers' decoding of every id, and against XGrammar's masks."""

import re
from collections.abc import Iterator
from importlib.util import find_spec
from typing import Any

from ..bundle import Bundle
from ..errors import PackagingError
from ..pieces import is_whole_text

_DIFFERENCES_SHOWN = 8
# Each comes with the pattern of the tokens that may start it. The last admits parts of characters.
_PROBES = {
    r"[ a-z]+": rb"[ a-z]+",
    r"[\t\n -@]+": rb"[\t\n -@]+",
    r"[\u4000-\u9fff]+": rb"([\xe4-\xe9][\x80-\xbf]{2})*([\xe4-\xe9][\x80-\xbf]?)?",
}


def require_extras() -> None:
    if missing := [name for name in ("transformers", "xgrammar") if not find_spec(name)]:
        raise PackagingError(
            f"--verify needs {' and '.join(missing)}. Install webconstrain's `verify` extra, "
            "or `pip install transformers xgrammar`.",
            code="missing-extra",
        )


def verify_bundle(bundle: Bundle, reference: Any) -> list[str]:
    """Says what was compared, or raises with the differences. `reference` is a transformers tokenizer."""
    tokens = [bundle.token_bytes(token_id) for token_id in range(bundle.vocab_size)]
    ours = bundle.to_xgrammar()
    differences = list(_scan_differences(tokens, ours))
    checks = [f"XGrammar's masks follow the bundle's bytes under {len(_PROBES)} patterns"]
    if reference is None:
        checks.append("not against transformers, which cannot read this tokenizer")
    else:
        # The Mistral backend's table has one entry for all the pieces that are not UTF-8.
        known = {*reference.get_vocab().values(), *range(reference.vocab_size)}
        ids = [i for i in range(len(tokens)) if i in known and i not in bundle.control_tokens]
        differences += _decoding_differences(bundle, tokens, reference, ids)
        checks.append(f"transformers decodes all {len(ids):,} text ids to the same")
        if unknown := sum(bool(token) and token_id not in known for token_id, token in enumerate(tokens)):
            checks.append(f"not the {unknown:,} ids that transformers does not load")
        if theirs := _own_reading(bundle, reference):
            # On whole characters transformers has the last word. XGrammar alone leaves T5's ▁ as it is.
            read = theirs.decoded_vocab
            misread = {i for i in ids if read[i] != tokens[i] and is_whole_text(tokens[i])}
            differences += _mask_differences(ours, theirs, {*ids, *bundle.stop_token_ids} - misread)
            but = f", but for {len(misread):,} ids that it reads unlike transformers" if misread else ""
            checks.append(f"XGrammar gives the same JSON masks straight from the tokenizer{but}")
    if differences:
        more = len(differences) - _DIFFERENCES_SHOWN
        shown = [*differences[:_DIFFERENCES_SHOWN], *([f"and {more:,} more"] if more > 0 else [])]
        lines = "".join(f"\n  {line}" for line in shown)
        raise PackagingError(
            f"--verify found differences, so the bundle was not written:{lines}\n"
            "Check that the tokenizer's files belong together, or package without --verify.",
            code="verify-failed",
        )
    return checks


def _decoding_differences(
    bundle: Bundle, tokens: list[bytes], reference: Any, ids: list[int]
) -> Iterator[str]:
    def decode(sequence: list[int]) -> str:
        return str(reference.decode(sequence, skip_special_tokens=False, clean_up_tokenization_spaces=False))

    # Between two letters, a token is in the middle of a text, and no space of its own is stripped.
    letter = next((i for i in reversed(ids) if len(tokens[i]) == 1 and tokens[i].isalpha()), ids[0])
    for token_id in ids:
        theirs = _loosely(decode([letter, token_id, letter]))
        ours = _loosely((tokens[letter] + tokens[token_id] + tokens[letter]).decode(errors="replace"))
        if theirs != ours:
            yield f"id {token_id} is {tokens[token_id]!r}, but transformers decodes {theirs[1:-1]!r}"

    word = next((i for i in ids if re.fullmatch(rb" [a-z]+", tokens[i])), None)
    if word is not None and decode([word]).startswith(" ") == bundle.manifest.strips_leading_space:
        verb = "keeps" if bundle.manifest.strips_leading_space else "strips"
        yield f"transformers {verb} the space of a first token, and the bundle says otherwise"


def _loosely(text: str) -> str:
    """Decoders differ in how many U+FFFD stand for part of a character. XGrammar checks those bytes."""
    return re.sub("\ufffd+", "\ufffd", text)


def _own_reading(bundle: Bundle, reference: Any) -> Any:
    """What XGrammar makes of the tokenizer without us, or None if it does not know the kind."""
    import xgrammar

    try:
        return xgrammar.TokenizerInfo.from_huggingface(
            reference, vocab_size=bundle.vocab_size, stop_token_ids=bundle.stop_token_ids
        )
    except ValueError:
        return None


def _scan_differences(tokens: list[bytes], info: Any) -> Iterator[str]:
    import xgrammar

    compiler = xgrammar.GrammarCompiler(info)
    for regex, start in _PROBES.items():
        allowed = _allowed(xgrammar.GrammarMatcher(compiler.compile_regex(regex)), len(tokens))
        fits = re.compile(start).fullmatch
        for token_id in sorted(allowed ^ {i for i, token in enumerate(tokens) if token and fits(token)}):
            verb = "allows" if token_id in allowed else "bans"
            yield f"XGrammar {verb} id {token_id}, {tokens[token_id]!r}, under {regex}"


def _mask_differences(ours: Any, theirs: Any, ids: set[int]) -> Iterator[str]:
    """Only `ids` count: left to itself, XGrammar takes the name of a control token for text."""
    import xgrammar

    our_bytes, their_bytes = ours.decoded_vocab, theirs.decoded_vocab
    for token_id in sorted(ids - set(ours.stop_token_ids)):
        if our_bytes[token_id] != their_bytes[token_id]:
            yield f"id {token_id} is {our_bytes[token_id]!r}, but XGrammar reads {their_bytes[token_id]!r}"

    grammars = (xgrammar.GrammarCompiler(info).compile_builtin_json_grammar() for info in (ours, theirs))
    matchers = [xgrammar.GrammarMatcher(grammar) for grammar in grammars]
    text = ""
    for part in ("", "{", '"key', '": ', "[1", ', "é', '"]', "}"):
        text += part
        for matcher in matchers:
            matcher.accept_string(part)
        our_ids, their_ids = (_allowed(matcher, ours.vocab_size) for matcher in matchers)
        if differing := sorted((our_ids ^ their_ids) & ids):
            yield f"XGrammar's masks after {text!r} differ in {len(differing):,} ids, from {differing[0]}"


def _allowed(matcher: Any, vocab_size: int) -> set[int]:
    import xgrammar

    mask = xgrammar.allocate_token_bitmask(1, vocab_size)
    matcher.fill_next_token_bitmask(mask)
    words = mask[0].tolist()
    return {token_id for token_id in range(vocab_size) if words[token_id // 32] >> token_id % 32 & 1}
