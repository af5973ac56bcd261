/** Explains the bundle: its audit, stop tokens, control tokens, and where each fact came from. */

import type { Bundle, Manifest } from "../../src/index.ts";
import { absolute } from "../bundles.ts";
import { byId, type Child, code, figures, fill, h, heading, hint, type Tone, table } from "../dom.ts";
import { count, visible } from "../format.ts";
import { type Served, session } from "../session.ts";

const CONTROL_ROWS = 20;

export function startBundlePanel(): void {
  session.watch(["served", "bundle"], ({ served, bundle }) => {
    if (served && bundle) fill(byId("bundle-view"), ...describe(bundle, served));
    else fill(byId("bundle-view"), hint("No bundle is loaded."));
  });
}

function describe({ manifest, controlTokens }: Bundle, served: Served): Child[] {
  const url = absolute(served.url);
  const stops = manifest.stop_tokens.map(({ id, text, source }) => [String(id), code(visible(text)), source]);
  const sources = Object.entries(manifest.sources).map(([fact, source]) => [code(fact), source]);
  return [
    heading(manifest.model),
    figures([
      ["Vocabulary", `${count(manifest.vocab_size)} ids`],
      ["Type", manifest.vocab_type.replace("_", " ")],
      ["Download", `${count(Math.ceil(manifest.payload.size / 1000))} kB`],
      ["Template", manifest.template?.name ?? "none"],
    ]),
    hint("Load it in your app with ", code(`loadBundle(${JSON.stringify(url)})`)),
    heading("Audit"),
    ...audit(manifest, served),
    heading("Stop tokens"),
    table("stop-tokens", ["Id", "Text", "Source"], stops),
    heading("Sources"),
    table("sources", ["Fact", "Read from"], sources),
    heading(count(controlTokens.size, "control token")),
    hint("These are not text: a schema or regex never admits one."),
    controlTable(controlTokens),
  ];
}

function audit({ warnings, notes = [] }: Manifest, { error, prepackaged }: Served): Child[] {
  const notice = (tone: Tone, text: string) => h("p", { class: `notice ${tone}` }, text);
  const namesFlags = [...warnings, ...notes].some(({ message }) => / --[a-z]/.test(message));
  const command = code(prepackaged ? "webconstrain package" : "webconstrain serve");
  return [
    error && notice("bad", `The model's files no longer package, and this is the last good bundle. ${error}`),
    ...warnings.map(({ message }) => notice("warn", message)),
    !error && warnings.length === 0 && notice("good", "Packaging found nothing to warn of."),
    ...notes.map(({ message }) => hint(`Note: ${message}`)),
    namesFlags && hint("To pass such a flag, run ", command, " again with it, on this model alone."),
  ];
}

/** Some vocabularies reserve a thousand, so the rest wait behind a button. */
function controlTable(controlTokens: ReadonlyMap<number, string>): HTMLElement {
  const rows = [...controlTokens].map(([id, name]) => [String(id), code(visible(name))]);
  const first = (length: number) => table("control-tokens", ["Id", "Name"], rows.slice(0, length));
  const showAll = h("button", { type: "button" }, `Show all ${count(rows.length)}`);
  const holder = h("div", { class: "bar" }, first(CONTROL_ROWS), rows.length > CONTROL_ROWS && showAll);
  showAll.addEventListener("click", () => {
    const all = first(rows.length);
    fill(holder, all);
    const firstNew = all.querySelectorAll<HTMLElement>("tbody tr")[CONTROL_ROWS];
    firstNew.tabIndex = -1;
    firstNew.focus();
  });
  return holder;
}
