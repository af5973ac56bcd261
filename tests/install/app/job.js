// The main job, given the core entry however it was imported: the longest allowed token at each step.
export async function job({ loadBundle, compile }, url) {
  const bundle = await loadBundle(url);
  const schema = { type: "object", properties: { ok: { const: true } }, required: ["ok"] };
  const matcher = compile(bundle, { schema }, { whitespace: "compact" }).matcher();
  const ids = Array.from({ length: bundle.vocabSize }, (_, id) => id);
  ids.sort((a, b) => bundle.tokenBytes(b).length - bundle.tokenBytes(a).length);
  const bytes = [];
  while (!matcher.done) {
    const mask = matcher.mask();
    const id = ids.find((each) => (mask[each >> 5] >> (each & 31)) & 1);
    if (!matcher.accept(id)) throw new Error(`token ${id} was refused`);
    bytes.push(...bundle.tokenBytes(id));
  }
  return new TextDecoder().decode(Uint8Array.from(bytes));
}
