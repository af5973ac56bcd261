import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("../../../", import.meta.url));

/** Each case is JSON text, so that Python reads its numbers: the arguments of one `apply_chat_template`. */
export function applyChatTemplate(cases: string[]): { text?: string; error?: string }[] {
  // Nothing here needs torch, which takes seconds to import.
  const env = { ...process.env, USE_TORCH: "0", TRANSFORMERS_VERBOSITY: "error" };
  const output = execFileSync(`${root}.venv/bin/python`, ["-m", "tests.support.chat_oracle"], {
    cwd: root,
    env,
    input: `[${cases.join()}]`,
    maxBuffer: 1 << 28,
  });
  return JSON.parse(output.toString());
}
