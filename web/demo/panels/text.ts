/** Shows where a pasted text first breaks the constraint, and what was expected there. */

import type { Grammar, Mismatch } from "../../src/index.ts";
import { bindFields } from "../controls.ts";
import { byId, type Child, fill, h } from "../dom.ts";
import { messageOf, visible } from "../format.ts";
import { session } from "../session.ts";
import { settings } from "../settings.ts";

const CONTEXT_CHARS = 240;

export function startTextPanel(): void {
  bindFields("text");
  settings.watch(["text", "view"], render);
  session.watch(["grammar"], render);
}

function render(): void {
  const { grammar } = session.value;
  if (settings.value.view !== "text") return;
  try {
    if (grammar) fill(byId("verdict"), ...verdict(grammar, settings.value.text));
    else
      fill(
        byId("verdict"),
        h("p", { class: "hint" }, "There is no constraint to check against until it compiles."),
      );
  } catch (error) {
    fill(byId("verdict"), h("p", { class: "notice bad" }, messageOf(error)));
  }
}

function verdict(grammar: Grammar, text: string): Child[] {
  const mismatch = grammar.mismatch(text);
  if (!mismatch) return [h("p", { class: "notice good" }, "The whole text matches the constraint.")];

  const before = text.slice(0, mismatch.index);
  const [culprit = ""] = text.slice(mismatch.index, mismatch.index + 2);
  const after = text.slice(mismatch.index + culprit.length);
  const lines = before.split("\n");
  const place = `line ${lines.length}, column ${[...lines[lines.length - 1]].length + 1}`;
  const tone = culprit ? "bad" : "warn";
  const summary = culprit
    ? `The text first breaks the constraint at ${place}.`
    : `Nothing is wrong so far, but the text ends too soon, at ${place}.`;
  const isLayout = /\s/.test(culprit) || mismatch.expected.join("") === " ";
  const { kind, whitespace } = settings.value;
  return [
    h("p", { class: `notice ${tone}` }, summary),
    h(
      "div",
      { class: "transcript" },
      before.length > CONTEXT_CHARS ? `…${before.slice(-CONTEXT_CHARS)}` : before,
      h("mark", { class: tone }, visible(culprit) || "…"),
      h(
        "span",
        { class: "rest" },
        after.length > CONTEXT_CHARS ? `${after.slice(0, CONTEXT_CHARS)}…` : after,
      ),
    ),
    h("h2", {}, "Expected there"),
    h("ul", { class: "expected" }, ...expectations(mismatch).map((item) => h("li", {}, item))),
    isLayout &&
      (kind === "schema" || kind === "tools") &&
      whitespace !== "flexible" &&
      h(
        "p",
        { class: "hint" },
        `Whitespace is set to ${whitespace}. Choose Flexible to admit other layouts.`,
      ),
  ];
}

/** Runs of four or more neighbouring characters become ranges. */
function expectations({ expected, expectsNonAscii, canEnd }: Mismatch): string[] {
  const runs: string[][] = [];
  for (const char of expected.toSorted()) {
    const run = runs.at(-1);
    if (run && run[0].charCodeAt(0) + run.length === char.charCodeAt(0)) run.push(char);
    else runs.push([char]);
  }
  return [
    ...runs.flatMap((run) => {
      return run.length < 4 ? run.map(visible) : `${visible(run[0])} to ${visible(run[run.length - 1])}`;
    }),
    ...(expectsNonAscii ? ["some characters beyond ASCII"] : []),
    ...(canEnd ? ["the end of the text"] : []),
  ];
}
