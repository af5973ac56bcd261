/** Shows whether a text is valid, whether the model could write it, and for each no, where and why. */

import type { Mismatch } from "../../src/index.ts";
import type { Fault } from "../check/validity.ts";
import { judge, type Verdict } from "../check/verdict.ts";
import { bindFields, fixButton } from "../controls.ts";
import { byId, type Child, fill, h, type Tone } from "../dom.ts";
import { count, messageOf, visible } from "../format.ts";
import type { Span } from "../json-tree.ts";
import { session } from "../session.ts";
import { settings } from "../workspace/state.ts";

const CONTEXT_CHARS = 120;
const MAX_FAULTS = 20;

let edition = 0;
/** Scrolling the text would disturb typing, so it waits for a paste. */
let wasPasted = false;

export function startTextPanel(): void {
  bindFields("text");
  byId("text").addEventListener("paste", () => {
    wasPasted = true;
  });
  settings.watch(["text", "view"], render);
  session.watch(["compiled"], render);
}

async function render(): Promise<void> {
  const { compiled } = session.value;
  const { text, view } = settings.value;
  const began = ++edition;
  const holder = byId("verdict");
  if (view !== "text") return fill(holder);
  if (!compiled)
    return fill(
      holder,
      h("p", { class: "hint" }, "There is nothing to check against until the constraint compiles."),
    );
  try {
    const verdict = await judge(text, compiled);
    if (began !== edition) return;
    fill(holder, validity(text, verdict), writability(text, verdict));
    const first = verdict.faults[0] ?? verdict.obstacle;
    if (first && (wasPasted || document.activeElement !== byId("text"))) scrollTo(first.span);
    wasPasted = false;
  } catch (error) {
    if (began === edition) fill(holder, h("p", { class: "notice bad" }, messageOf(error)));
  }
}

function question(id: string, title: string, tone: Tone, answer: string, ...details: Child[]): HTMLElement {
  const heading = h(
    "div",
    { class: "heading" },
    h("h2", {}, title),
    h("span", { class: `badge ${tone}` }, answer),
  );
  return h("section", { id, class: "question" }, heading, ...details);
}

function validity(text: string, { faults, fix, called }: Verdict): HTMLElement {
  const title = "Is it valid?";
  const why = called.length
    ? `It calls ${called.join(" and ")} with valid arguments. Any text around a call is not judged.`
    : "The whole text matches the constraint.";
  if (faults.length === 0) return question("validity", title, "good", "Valid", h("p", {}, why));
  const [{ span, mismatch }] = faults;
  return question(
    "validity",
    title,
    "bad",
    "Invalid",
    h("ul", { class: "faults" }, ...faults.slice(0, MAX_FAULTS).map(faultRow)),
    faults.length > MAX_FAULTS && h("p", { class: "hint" }, `And ${count(faults.length - MAX_FAULTS)} more.`),
    excerpt(text, span, "bad"),
    mismatch &&
      h(
        "ul",
        { class: "expected", "aria-label": "Expected there" },
        ...expectations(mismatch).map((item) => h("li", {}, item)),
      ),
    fix && fixButton(fix),
  );
}

function writability(text: string, { faults, called, writable, obstacle, wrapped }: Verdict): HTMLElement {
  const answer = (tone: Tone, word: string, ...details: Child[]) => {
    return question("writability", "Could the model write it this way?", tone, word, ...details);
  };
  if (writable && faults.length) {
    return answer("warn", "Yes", h("p", {}, "The rule that it breaks is one of those that are skipped."));
  }
  if (writable) return answer("good", "Yes", h("p", {}, "The masks admit it, character for character."));
  return answer(
    faults.length ? "" : "warn",
    "No",
    faults.length > 0 && h("p", { class: "hint" }, "The masks admit only valid texts."),
    called.length > 1 && h("p", {}, "This page asks the model for exactly one call."),
    obstacle && h("ul", { class: "faults" }, faultRow(obstacle)),
    obstacle && excerpt(text, obstacle.span, "warn"),
    obstacle?.fix && fixButton(obstacle.fix),
    wrapped && h("p", {}, "This model has its own way to write a call. In that form, this one reads:"),
    wrapped && h("div", { class: "transcript excerpt" }, wrapped),
    wrapped && fixButton({ label: "Write it so", change: { text: wrapped } }),
  );
}

function faultRow({ field, message, rule, span }: Fault): HTMLElement {
  const subject = field === "" ? "The value" : field && h("code", {}, field);
  const keyword = rule && h("span", { class: "badge" }, rule);
  const button = h(
    "button",
    { type: "button", class: "row" },
    subject,
    subject && " ",
    `${message} `,
    keyword,
  );
  button.addEventListener("click", () => {
    const field = byId<HTMLTextAreaElement>("text");
    field.focus();
    field.setSelectionRange(span.from, span.to);
    scrollTo(span);
  });
  return h("li", {}, button);
}

/** The place with a line on either side, so that it is in sight however long the text is. */
function excerpt(text: string, { from, to }: Span, tone: Tone): HTMLElement {
  const before = text
    .slice(Math.max(0, from - CONTEXT_CHARS), from)
    .split("\n")
    .slice(-2)
    .join("\n");
  const end = Math.min(to, from + CONTEXT_CHARS);
  const after = text
    .slice(end, end + CONTEXT_CHARS)
    .split("\n")
    .slice(0, 2)
    .join("\n");
  const marked = text.slice(from, end);
  return h(
    "div",
    { class: "transcript excerpt" },
    h("span", { class: "rest" }, before.length < from && "…", before),
    h("mark", { class: tone }, marked.trim() ? marked : visible(marked) || "…"),
    h("span", { class: "rest" }, after, end + after.length < text.length && "…"),
  );
}

/** A textarea tells no position, so a copy that ends at the place is measured. */
function scrollTo({ from }: Span): void {
  const field = byId<HTMLTextAreaElement>("text");
  const copy = h("textarea", {
    style: `position: absolute; height: 0; overflow: hidden; width: ${field.clientWidth}px`,
  });
  copy.value = field.value.slice(0, from);
  field.after(copy);
  field.scrollTop = copy.scrollHeight - field.clientHeight / 2;
  copy.remove();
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
