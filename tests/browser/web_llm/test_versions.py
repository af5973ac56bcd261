"""Each supported version of web-llm, in a worker, attached with no bundle before its model loads."""

import json
import re

import pytest

from tests.browser.web_llm.driver import (
    HELLO,
    PERSON,
    Engine,
    joined,
    json_format,
    rejection,
    user,
    valid_value,
)
from tests.support.paths import WEB

TOOLS = json.loads((WEB / "dev-tools/package.json").read_text())["devDependencies"]
OLDER = [name for name in TOOLS if name.startswith("web-llm-")]

STOP_IN_EACH_WAY = """async ([request, response_format]) => {
  let reason;
  for await (const { choices } of await engine.chat.completions.create({ ...request, response_format })) {
    reason = choices[0].finish_reason;
    if (!reason) await engine.interruptGenerate();
  }
  const names = [];
  for (const format of [response_format, undefined]) {
    for await (const _ of await chat(engine, { ...request, response_format: format })) break;
    const controller = new AbortController();
    try {
      const chunks = await chat(engine, { ...request, response_format: format, signal: controller.signal });
      for await (const _ of chunks) controller.abort();
    } catch (error) {
      names.push(error.name);
    }
  }
  return [reason, ...names];
}"""

WATCH_SIDE_BY_SIDE = """() => Promise.all([true, true, false].map(async (stream, index) => {
  let last;
  const messages = [{ role: "user", content: `${index} `.repeat(50) }];
  const reply = await chat(engine, { messages, stream, max_tokens: 2, onPromptProgress: (p) => (last = p) });
  const { choices } = stream ? (await collect(reply)).at(-1) : reply;
  return Boolean(choices[0].finish_reason) && last.read === last.total;
}))"""


def test_the_peer_range_starts_at_the_oldest_tested_version():
    for manifest in (WEB / "package.json", WEB.parent / "package.json"):
        peers = json.loads(manifest.read_text())["peerDependencies"]
        assert peers["@mlc-ai/web-llm"] == re.sub("web-llm-", ">=", min(OLDER))


@pytest.mark.parametrize(
    "package", [*(pytest.param(name, marks=pytest.mark.slow) for name in OLDER), "@mlc-ai/web-llm"]
)
def test_a_version(page, models, package):
    engine = Engine(page, models, in_worker=True, package=package)
    engine.attach(None, instructions=False)
    engine.reload("tiny")
    history = [{"role": "system", "content": "Be brief."}, *HELLO]

    reply = engine.create(PERSON, messages=history, stream=True, options={"trace": True})
    valid_value(joined(reply), PERSON)
    assert any(token["kind"] == "forced" for token in joined(reply)["tokens"])
    assert not engine.seen()["copiedLogits"]

    history += [{"role": "assistant", "content": joined(reply)["message"]["content"]}, user("More")]
    carried_on = engine.likeliest(history, constrained=False)
    assert "brief" not in engine.seen()["text"]
    assert carried_on == pytest.approx(engine.likeliest(history, constrained=False), abs=1e-3)
    assert "brief" in engine.seen()["text"]

    engine.host("prepare", "tiny")
    chosen = engine.run("(messages) => choose(engine, ['a b c d', 'a b c'], { messages })", HELLO)
    assert sum(chosen["probabilities"].values()) == pytest.approx(1)
    assert len(engine.seen()["passes"]) == 2

    side_by_side = """(messages) => Promise.all(["a{9}", "(b[bc]){4}"].map(async (regex) =>
      (await collect(stream(engine, { regex }, { messages }))).at(-1).text[0]))"""
    assert engine.run(side_by_side, HELLO) == ["a", "b"]
    assert engine.run(WATCH_SIDE_BY_SIDE) == [True] * 3

    endless = {"messages": HELLO, "seed": 1, "stream": True}
    stops = engine.run(STOP_IN_EACH_WAY, [endless, json_format({"type": "string", "minLength": 500})])
    assert stops == ["abort", "AbortError", "AbortError"]
    assert engine.choice(max_tokens=2)["finish_reason"] == "length"
    # As a Stop does that is pressed while the page still reads a stream that has ended.
    engine.run("() => engine.interruptGenerate()")
    assert engine.choice(max_tokens=2)["finish_reason"] == "length"

    with rejection(None, "RangeError.*top_p"):
        engine.create(PERSON, top_p=2)
    with rejection(None, "ContextWindowSizeExceededError"):
        engine.create(PERSON, messages=[user(" a" * 1100)])
    valid_value(engine.choice(PERSON, messages=history, extra_body={"enable_thinking": False}), PERSON)
