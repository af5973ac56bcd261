/** The constraint card: edits the source, compiles it as it changes, and shows what was found. */

import type { Finding } from "../../src/index.ts";
import { build, CONSTRAINT_KEYS } from "../constraint.ts";
import { bindFields, bindTabs } from "../controls.ts";
import { byId, fill, h, setStatus } from "../dom.ts";
import { Editor } from "../editor/editor.ts";
import { count, duration } from "../format.ts";
import { PRESETS, type Preset } from "../presets.ts";
import { session } from "../session.ts";
import { type Kind, settings } from "../settings.ts";

const TYPING_PAUSE_MS = 150;
const LEVELS = { error: "Error", warning: "Warning", narrowed: "Narrowed", unenforced: "Not enforced" };

export function startConstraintPanel(): void {
  let isTyping = false;
  const editor = new Editor(byId("editor"), (source) => {
    isTyping = true;
    settings.set({ source, tokens: [] });
    isTyping = false;
  });
  settings.watch(["kind", "source"], ({ kind, source }) => {
    editor.show(kind, source);
    byId("regex-options").hidden = kind !== "regex";
    byId("json-options").hidden = kind === "regex" || kind === "ebnf";
  });
  bindFields("whitespace", "keyOrder", "strict", "skipUnsupported", "ignoreCase", "dotAll");
  bindKinds();
  bindPresets();

  let timer: ReturnType<typeof setTimeout>;
  settings.watch(CONSTRAINT_KEYS, () => {
    clearTimeout(timer);
    if (isTyping) timer = setTimeout(() => recompile(editor), TYPING_PAUSE_MS);
    else recompile(editor);
  });
  session.watch(["bundle"], () => recompile(editor));
}

/** Each kind keeps its own draft while another is shown. */
function bindKinds(): void {
  const drafts = new Map<Kind, Omit<Preset, "name">>();
  bindTabs(byId("kinds"), "kind", (kind) => {
    if (kind === settings.value.kind) return;
    drafts.set(settings.value.kind, settings.value);
    const { source, text, prompt } = drafts.get(kind) ?? PRESETS[kind][0];
    settings.set({ kind, source, text, prompt, tokens: [] });
  });
}

function bindPresets(): void {
  const picker = byId<HTMLSelectElement>("preset");
  settings.watch(["kind"], ({ kind }) => {
    const options = PRESETS[kind].map(({ name }) => h("option", { value: name }, name));
    fill(picker, ...options, h("option", { value: "", disabled: "" }, "Your own"));
  });
  settings.watch(["kind", "source"], ({ kind, source }) => {
    picker.value = PRESETS[kind].find((preset) => preset.source === source)?.name ?? "";
  });
  picker.addEventListener("input", () => {
    const { source, text, prompt } = PRESETS[settings.value.kind][picker.selectedIndex];
    settings.set({ source, text, prompt, tokens: [] });
  });
}

function recompile(editor: Editor): void {
  const { grammar, findings, compileMs } = build(settings.value, session.value.bundle);
  const spans = editor.mark(findings);
  fill(byId("findings"), ...findings.map((finding, i) => findingRow(finding, () => editor.reveal(spans[i]))));

  const errorCount = findings.filter(({ level }) => level === "error").length;
  if (errorCount) setStatus(byId("compiled"), "bad", count(errorCount, "error"));
  else if (grammar) setStatus(byId("compiled"), "good", `Compiled in ${duration(compileMs)}`);
  else setStatus(byId("compiled"), "", "Waiting for the bundle");
  session.set({ grammar });
}

function findingRow({ level, path, message }: Finding, reveal: () => void): HTMLElement {
  const badge = h("span", { class: `badge ${level === "error" ? "bad" : "warn"}` }, LEVELS[level]);
  const place = path && !message.includes(path) && h("code", {}, `${path} `);
  const button = h("button", { type: "button" }, badge, " ", place, message);
  button.addEventListener("click", reveal);
  return h("li", {}, button);
}
