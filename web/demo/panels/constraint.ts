/** The constraint card: edits the source, compiles it as it changes, and shows what was found. */

import { build, CONSTRAINT_KEYS, type PlacedFinding } from "../constraint/build.ts";
import { bindFields, bindTabs, fixButton } from "../controls.ts";
import { byId, fill, h, onPress, setStatus } from "../dom.ts";
import { Editor } from "../editor/editor.ts";
import { count, duration } from "../format.ts";
import { PRESETS } from "../presets.ts";
import { session } from "../session.ts";
import { change, settings, write } from "../workspace/state.ts";
import { presetDraft, takesJson } from "../workspace/work.ts";

const TYPING_PAUSE_MS = 150;
const LEVELS = {
  error: ["Error", "bad"],
  warning: ["Warning", "warn"],
  narrowed: ["Narrowed", "warn"],
  unenforced: ["Not enforced", "warn"],
  note: ["Note", ""],
};

let editor: Editor;
/** Counts changes, so that a compilation can tell that it was overtaken. */
let edition = 0;

export function startConstraintPanel(): void {
  let isTyping = false;
  editor = new Editor(byId("editor"), (source) => {
    isTyping = true;
    write("source", source);
    isTyping = false;
  });
  settings.watch(["kind", "preset", "source"], ({ kind, preset, source }) => {
    editor.show(kind, preset, source);
    byId("regex-options").hidden = kind !== "regex";
    byId("json-options").hidden = !takesJson(kind);
  });
  bindFields("whitespace", "keyOrder", "escapes", "strict", "skipUnsupported", "ignoreCase", "dotAll");
  bindTabs(byId("kinds"), "kind", (kind) => change({ kind }, "kind"));
  bindPresets();

  let timer: ReturnType<typeof setTimeout>;
  const schedule = () => {
    clearTimeout(timer);
    edition++;
    if (isTyping) timer = setTimeout(recompile, TYPING_PAUSE_MS);
    else recompile();
  };
  settings.watch(CONSTRAINT_KEYS, schedule);
  session.watch(["bundle"], schedule);
}

function bindPresets(): void {
  const picker = byId<HTMLSelectElement>("preset");
  settings.watch(["kind"], ({ kind }) => {
    fill(picker, ...PRESETS[kind].map(({ name }) => h("option", { value: name })));
  });
  settings.watch(["preset", "edited"], ({ preset, edited }) => {
    for (const option of picker.options) {
      const text = option.value + (edited.includes(option.value) ? " (edited)" : "");
      if (option.text !== text) option.text = text;
    }
    picker.value = preset;
    byId("restore").hidden = !edited.includes(preset);
  });
  picker.addEventListener("input", () => change({ preset: picker.value }, "preset"));
  onPress(byId("restore"), () => {
    picker.focus();
    change(presetDraft(settings.value.kind, settings.value.preset));
  });
}

async function recompile(): Promise<void> {
  const began = edition;
  const { compiled, findings, compileMs } = await build(settings.value, session.value.bundle);
  if (began !== edition) return;
  fill(byId("findings"), ...findings.map(findingRow));
  editor.mark(findings);

  const errors = findings.filter(({ level }) => level === "error");
  if (errors.length) setStatus(byId("compiled"), "bad", count(errors.length, "error"));
  else if (compiled) setStatus(byId("compiled"), "good", `Compiled in ${duration(compileMs)}`);
  else setStatus(byId("compiled"), "", "Waiting for the bundle");
  // Where the cards are stacked, the editor is out of sight of the views.
  fill(byId("blocker"), errors[0] && findingRow(errors[0]));
  session.set({ compiled });
}

function findingRow({ level, path, message, span, fix }: PlacedFinding): HTMLElement {
  const [name, tone] = LEVELS[level];
  const place = path && !message.includes(path) && h("code", {}, `${path} `);
  const content = [h("span", { class: `badge ${tone}` }, name), " ", place, message];
  const row = span
    ? h("button", { type: "button", class: "row" }, ...content)
    : h("p", { class: "row" }, ...content);
  if (span) row.addEventListener("click", () => editor.reveal(span));
  return h("li", {}, row, fix && fixButton(fix));
}
