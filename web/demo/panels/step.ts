/** Steps through a generation with no model. The draft's picks are the truth, and the walk follows them. */

import { bindFields, fixButton } from "../controls.ts";
import { byId, fill, h, onPress, setEnabled, setStatus, type Tone } from "../dom.ts";
import { count, duration, messageOf } from "../format.ts";
import { session } from "../session.ts";
import { classify } from "../step/classify.ts";
import { drawMask } from "../step/mask-map.ts";
import { pickOf, respelt, textOf } from "../step/picks.ts";
import { TokenList } from "../step/token-list.ts";
import { type Allowed, Walk } from "../step/walk.ts";
import { keepingUp, tokenSpan } from "../transcript.ts";
import { shortfall } from "../workspace/advice.ts";
import { change, settings } from "../workspace/state.ts";
import type { Fix, TokenPick } from "../workspace/work.ts";

/** How long the random sampler runs between two redraws. */
const SLICE_MS = 30;
const PATHS = { cpu: "CPU", gpu: "WebGPU" };

let walk: Walk | undefined;
let list: TokenList;
/** What the GPU did for the grammar; undefined until that is known. */
let classification: string | undefined;
/** The picks that a run of the sampler wrote last, while it goes on. */
let drawing: readonly TokenPick[] | undefined;

export function startStepPanel(): void {
  list = new TokenList((id) => extend((current) => current.take(id)));
  bindFields("budget", "path");
  onPress(byId("undo"), () => {
    const [{ picks }, { bundle }] = [settings.value, session.value];
    change({ picks: (bundle ? respelt(bundle, picks) : picks).slice(0, -1), drawnCount: 0 });
  });
  onPress(byId("reset"), () => change({ picks: [], drawnCount: 0 }));
  onPress(byId("random"), () => extend((current) => current.takeRandom()));
  onPress(byId("finish"), finish);
  session.watch(["compiled"], prepare);
  settings.watch(["budget"], begin);
  settings.watch(["picks"], render);
}

/** An engine would not wait for the GPU. This view does, so that it shows the path that was chosen. */
async function prepare(): Promise<void> {
  const { compiled } = session.value;
  classification = undefined;
  if (!compiled) return halt("", "Waiting for the constraint to compile");
  halt("", "Classifying the vocabulary…");
  const outcome = await classify(compiled.grammar, settings.value.path).catch(messageOf);
  if (compiled !== session.value.compiled) return;
  classification = outcome;
  begin();
}

function begin(): void {
  const grammar = session.value.compiled?.grammar;
  const { budget } = settings.value;
  if (!grammar || classification === undefined) return;
  guarded(() => {
    const lack = shortfall(grammar.minTokens, "budget", budget);
    if (lack) return halt("warn", "The budget may be too small", lack.message, lack.fix);
    walk = new Walk(grammar, budget);
    render();
  });
}

function picksOf({ ids, grammar }: Walk): TokenPick[] {
  return ids.map((id) => pickOf(grammar.bundle, id));
}

function extend(take: (current: Walk) => void): void {
  guarded(() => {
    if (!walk) return;
    take(walk);
    change({ picks: picksOf(walk), drawnCount: 0 });
  });
}

/** Pressed again, it draws another ending for the same picks. */
async function finish(): Promise<void> {
  const started = walk;
  if (!started) return;
  const { picks, drawnCount } = settings.value;
  if (started.done || drawing === picks) follow(started, picks.slice(0, picks.length - drawnCount));
  const ownCount = started.ids.length;
  const gesture = Symbol();
  let written: TokenPick[];
  do {
    const until = performance.now() + SLICE_MS;
    guarded(() => {
      while (!started.done && performance.now() < until) started.takeRandom();
    });
    written = picksOf(started);
    drawing = written;
    change({ picks: written, drawnCount: written.length - ownCount }, gesture);
    await new Promise((resolve) => setTimeout(resolve));
    // Any other change, such as Reset, ends the run.
  } while (walk === started && !started.done && settings.value.picks === written);
  if (drawing === written) drawing = undefined;
}

/** Returns the picks that the walk could not take. */
function follow(current: Walk, picks: readonly TokenPick[]): TokenPick[] {
  const spelt = respelt(current.grammar.bundle, picks);
  current.follow(spelt.map(([id]) => id));
  return spelt.slice(current.ids.length);
}

function render(): void {
  guarded(() => {
    if (!walk) return showOutput([], settings.value.picks);
    const held = follow(walk, settings.value.picks);
    const { tokens, text } = walk.transcript();
    const amount = count(tokens.length, "token");
    if (!walk.done) setStatus(byId("step-status"), "", `${amount} of ${count(settings.value.budget)}`);
    else if (walk.grammar.matches(text))
      setStatus(byId("step-status"), "good", `Complete and valid, ${amount}`);
    else setStatus(byId("step-status"), "bad", "Complete, but not valid");
    showOutput(tokens.map(tokenSpan), held);
    showAllowed(walk.done ? undefined : walk.allowed());
    const why = "The constraint, its options or the budget forbid the struck-out picks now.";
    showNote(held.length ? `${why} They come back when they are allowed again.` : "");
  });
}

function showOutput(tokens: HTMLElement[], held: readonly TokenPick[]): void {
  const output = byId("step-output");
  output.classList.toggle("ready", Boolean(walk));
  keepingUp(output, () =>
    fill(output, ...tokens, held.length > 0 && h("s", { class: "held" }, textOf(held))),
  );
  for (const id of ["undo", "reset"]) setEnabled(byId(id), settings.value.picks.length > 0);
}

function showNote(text: string, fix?: Fix): void {
  byId("step-note").hidden = !text;
  fill(byId("step-note"), h("span", {}, text), fix && fixButton(fix));
}

function showAllowed(allowed?: Allowed): void {
  const bundle = walk?.grammar.bundle;
  const ids = allowed?.ids ?? [];
  const canRedraw = Boolean(walk?.done) && settings.value.drawnCount > 0;
  setEnabled(byId("random"), Boolean(allowed));
  setEnabled(byId("finish"), Boolean(allowed) || canRedraw);
  fill(byId("finish"), canRedraw ? "Again at random" : "Finish at random");
  list.show(bundle, ids);
  drawMask(byId("mask-map"), ids, bundle?.vocabSize ?? 1);
  fill(byId("allowed-count"), bundle && `${count(ids.length)} of ${count(bundle.vocabSize, "token")}`);
  setStatus(byId("mask-path"), allowed?.path === "gpu" ? "good" : "", allowed ? PATHS[allowed.path] : "");
  fill(
    byId("mask-note"),
    allowed &&
      `Mask in ${duration(allowed.maskMs)}${allowed.budgetShaped ? ", narrowed by the budget" : ""}. `,
    allowed ? classification : walk && "Nothing follows a stop token.",
  );
}

function halt(tone: Tone, status: string, note = "", fix?: Fix): void {
  walk = undefined;
  setStatus(byId("step-status"), tone, status);
  showOutput([], settings.value.picks);
  showAllowed();
  showNote(note, fix);
}

/** Grammars are built lazily, so one can pass a limit in the middle of a walk. */
function guarded(work: () => void): void {
  try {
    work();
  } catch (error) {
    halt("bad", "Stopped", messageOf(error));
  }
}
