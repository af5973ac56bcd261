/** Has the loaded model extract the schema's values from a text, and shows where each came from. */

import { Outline } from "../../src/chat/outline.ts";
import { CONSTRAINT_KEYS } from "../constraint/build.ts";
import { bindFields, fixButton } from "../controls.ts";
import { byId, fill, h, onPress, setEnabled, setStatus } from "../dom.ts";
import { fieldRows } from "../extract/fields.ts";
import { Passage } from "../extract/passage.ts";
import { duration, percent } from "../format.ts";
import { model } from "../model/loader.ts";
import type { Found } from "../model/protocol.ts";
import { bindStop, type Ending, occupy, recoverFrom, run } from "../model/run.ts";
import { PRESETS } from "../presets.ts";
import { session } from "../session.ts";
import { settings, write } from "../workspace/state.ts";

const INPUT_KEYS = [...CONSTRAINT_KEYS, "passage", "unquoted"] as const;
const EXAMPLE = {
  label: "Open the example",
  change: { kind: "schema", preset: PRESETS.schema[0].name },
} as const;

let passage: Passage;
/** The latest run, and what it answers. */
let shown: { question: unknown[]; ending: Ending; found?: Found } | undefined;
/** The fields that the mouse or the keyboard is on. */
let lit: string[] = [];

export function startExtractPanel(): void {
  passage = new Passage(byId("passage"), (text) => write("passage", text), light);
  bindFields("unquoted");
  onPress(byId("extract"), () => occupy(extract));
  bindStop(byId("stop-extract"));
  // Marks nest where sources overlap, so one place may belong to several fields.
  const fieldsAt = (event: Event) =>
    event.composedPath().flatMap((node) => (node as HTMLElement).dataset?.field ?? []);
  for (const type of ["mousemove", "mouseleave", "focusin"])
    byId("extract-view").addEventListener(type, (event) => light(fieldsAt(event)));
  for (const type of ["click", "focusin"])
    byId("fields").addEventListener(type, (event) => passage.reveal(fieldsAt(event)[0]));
  settings.watch(["passage"], (value) => passage.show(value.passage));
  settings.watch(["view", ...INPUT_KEYS], refresh);
  session.watch(["compiled"], refresh);
  model.watch(["state", "offer"], refresh);
  run.watch(["state"], refresh);
}

function compiledSchema(): string | undefined {
  const demand = session.value.compiled?.demand;
  return demand && "constraint" in demand ? (demand.constraint.schema as string | undefined) : undefined;
}

/** The compiled schema is part of it, because it lags behind the editor's text. */
function question(): unknown[] {
  return [model.value.offer, compiledSchema(), ...INPUT_KEYS.map((key) => settings.value[key])];
}

function isCurrent(): boolean {
  return question().every((part, index) => part === shown?.question[index]);
}

function refresh(): void {
  if (settings.value.view !== "extract") return;
  const isReady = model.value.state === "ready";
  const hasText = /\S/.test(settings.value.passage);
  const lack =
    session.value.compiled && !compiledSchema()
      ? "Extract needs a JSON Schema."
      : !hasText && "Paste a text to read.";
  const isExample = settings.value.preset === EXAMPLE.change.preset;
  byId("extract-lack").hidden = !lack;
  fill(byId("extract-lack"), h("span", {}, lack), !isExample && fixButton(EXAMPLE));
  setEnabled(byId("extract"), run.value.state === "idle" && isReady && hasText && Boolean(compiledSchema()));

  const isStale = Boolean(shown) && !isCurrent();
  const idle: Ending = ["", isReady ? "" : "Load a model first"];
  const [tone, status, note]: Ending = isStale ? ["warn", "Out of date"] : (shown?.ending ?? idle);
  setStatus(byId("extract-status"), tone, status);
  byId("extract-error").hidden = !note;
  fill(byId("extract-error"), note);
  byId("extracted").hidden = !byId("fields").hasChildNodes();
  byId("extracted").classList.toggle("stale", isStale);
  paint();
}

function light(pointers: string[]): void {
  if (String(pointers) === String(lit)) return;
  lit = pointers;
  paint();
}

function paint(): void {
  passage.mark((isCurrent() && shown?.found?.sources) || {}, lit);
  for (const row of byId<HTMLTableSectionElement>("fields").rows)
    row.classList.toggle("lit", lit.includes(row.dataset.field as string));
}

async function extract(): Promise<void> {
  const { worker } = model.value;
  const [schema, options] = [compiledSchema(), session.value.compiled?.options];
  if (!worker || !schema || !options) return;
  const names = settings.value.unquoted.split(",").map((name) => name.trim());
  const unquoted = names.filter(Boolean).map((name) => name.replace(/^\/?/, "/"));
  const outline = Outline.of(JSON.parse(schema));
  const [asked, began] = [question(), performance.now()];
  const [bar, table] = [
    byId<HTMLProgressElement>("extract-progress"),
    byId<HTMLTableSectionElement>("fields"),
  ];

  function show(ending: Ending, found?: Found): void {
    shown = { question: asked, ending, found };
    const focused = table.querySelector<HTMLElement>("tr:focus-within")?.dataset.field;
    table.replaceChildren(...(found ? fieldRows(found, outline) : []));
    [...table.rows]
      .find((row) => row.dataset.field === focused)
      ?.querySelector("button")
      ?.focus();
    refresh();
  }

  show(["", "Reading"]);
  bar.removeAttribute("value");
  bar.hidden = false;
  try {
    const job = { schema, options, unquoted, text: passage.text };
    const found = await worker.run({ kind: "extract", job }, (progress) => {
      if (progress.kind === "prompt" && !shown?.found)
        show(["", `Reading the prompt: ${percent(progress.fraction)}`]);
      if (progress.kind !== "found") return;
      const { fraction } = progress;
      if (fraction > 0) bar.value = fraction;
      show(["", fraction > 0 ? `Reading: ${percent(fraction)}` : "Reading"], progress.found);
    });
    show(["good", `Read in ${duration(performance.now() - began)}`], found);
  } catch (error) {
    const ending = recoverFrom(error);
    show(ending, ending[0] === "bad" ? undefined : shown?.found);
  }
  bar.hidden = true;
}
