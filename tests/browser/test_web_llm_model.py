"""The test model itself, on stock web-llm: the other tests can prove only as much as it computes rightly."""

from tests.model import model_record

PROBE = """async (record) => {
  const { CreateMLCEngine } = await import("/node_modules/@mlc-ai/web-llm/lib/index.js");
  let logits;
  const spy = { processLogits: (row) => (logits = row.slice()), processSampledToken() {}, resetState() {} };
  const engine = await CreateMLCEngine("tiny", {
    appConfig: { model_list: [record] },
    logitProcessorRegistry: new Map([["tiny", spy]]),
  });
  const after = async (...chunks) => {
    await engine.resetChat();
    for (const chunk of chunks) await engine.forwardTokensAndSample(chunk, chunk.length > 1);
    return logits;
  };
  const gap = (a, b) => a.reduce((widest, value, id) => Math.max(widest, Math.abs(value - b[id])), 0);
  const stepwise = await after([500], [600], [700], [800], [900]);
  const reply = async (options) => {
    const request = { messages: [{ role: "user", content: "Hi" }], max_tokens: 4, ...options };
    return (await engine.chat.completions.create(request)).choices[0].message.content;
  };
  return {
    chunked: gap(stepwise, await after([500, 600], [700, 800, 900])),
    otherHistory: gap(stepwise, await after([501, 601], [700, 800, 900])),
    greedy: await reply({ temperature: 0 }),
    nucleus: await reply({ top_p: 1e-5 }),
    sampled: await reply({ seed: 1 }),
  };
}"""


def test_the_model_computes_and_samples_as_a_real_one_does(page, site):
    page.goto(site)
    result = page.evaluate(PROBE, model_record("tiny", site))
    assert result["chunked"] < 1e-3
    assert result["otherHistory"] > 0.1
    assert result["greedy"] == result["nucleus"] != result["sampled"]
