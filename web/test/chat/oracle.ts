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

/** The names that Python gives a template, by kind. */
export function jinjaNames(): Record<string, string[]> {
  const script = `import jinja2, json
e = jinja2.Environment()
methods = [name for name in dir(str) if name[0] != "_"]
print(json.dumps({"filter": [*e.filters], "test": [*e.tests], "function": [*e.globals], "method": methods}))`;
  return JSON.parse(execFileSync(`${root}.venv/bin/python`, ["-c", script]).toString());
}
