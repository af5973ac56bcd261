/** Warns of the ways of loading a model that make it several times as slow as it need be. */

import type { Warning } from "../../api/engine-options.ts";
import type { Model, Session } from "./library.ts";

/** The wasm runtime unpacks all such weights again in every pass. */
const IN_BLOCKS = /^(q[124]|bnb4)/;
/** WebGPU has no kernels for these, so each product goes to the CPU and back. */
const INTEGERS = /^u?int8$/;

export function slowSetUp({ config }: Model, session: Session): Warning[] {
  const { device, dtype = "" } = session.config ?? {};
  const warnings: Warning[] = [];
  const add = (code: string, message: string) => warnings.push({ code, message, path: "" });
  if (device === "wasm" && IN_BLOCKS.test(dtype))
    add(
      "slow-dtype",
      `On the CPU, dtype "${dtype}" is several times as slow as 8-bit integers. Load dtype "q8", or use device "webgpu".`,
    );
  if (device === "webgpu" && (INTEGERS.test(dtype) || config.webconstrain_export))
    add(
      "slow-dtype",
      'WebGPU cannot multiply this file\'s 8-bit integers, so the CPU does. Use device "wasm", or load dtype "q4f16" or "fp16".',
    );
  if (device === "wasm" && globalThis.crossOriginIsolated === false)
    add(
      "one-thread",
      "The model gets only one thread on this page. For more, serve the page and its workers with the headers " +
        '"Cross-Origin-Opener-Policy: same-origin" and "Cross-Origin-Embedder-Policy: require-corp".',
    );
  return warnings;
}
