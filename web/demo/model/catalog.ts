/** Which of web-llm's prebuilt models go with a bundle. Names only suggest; `attach` compares the tokenizers. */

import type { ModelRecord } from "@mlc-ai/web-llm";

/** `mlc-ai/Llama-3.2-1B-Instruct-q4f16_1-MLC` gives `llama-3.2-1b-instruct`. */
function baseName(name: string): string {
  return (name.split("/").at(-1) ?? "")
    .toLowerCase()
    .replace(/^meta-/, "")
    .replace(/-(q\df\d+.*|mlc)$/, "");
}

/** What stands before the size, and a version after it: Mistral's v0.2 and v0.3 have different vocabularies. */
function family(name: string): string {
  const base = baseName(name);
  const stem = base.replace(/-(e?[\d._]+[bm]|mini)(-.*)?$/, "");
  return stem.replaceAll("-", "") + (/-v[\d.]+/.exec(base.slice(stem.length))?.[0] ?? "");
}

/** The model itself first, then the rest of its family; within each, the smallest first. */
export function matchingModels(
  model: string,
  prebuilt: readonly ModelRecord[],
  features: ReadonlySet<string>,
): ModelRecord[] {
  const isOther = ({ model_id }: ModelRecord) => Number(baseName(model_id) !== baseName(model));
  return prebuilt
    .filter(({ model_id }) => family(model_id) === family(model) && !model_id.includes("embed"))
    .filter(({ model_id, required_features = [] }) => {
      // Not every half-precision record declares what it needs.
      const needs = /q\df16/.test(model_id) ? [...required_features, "shader-f16"] : required_features;
      return needs.every((feature) => features.has(feature));
    })
    .sort((a, b) => isOther(a) - isOther(b) || (a.vram_required_MB ?? 0) - (b.vram_required_MB ?? 0));
}
