/** Steps through a generation with no model. `settings.tokens` is the truth, and the walk follows it. */

import { bindFields } from "../controls.ts";
import { byId, fill, onPress, setEnabled, setStatus, type Tone } from "../dom.ts";
import { count, duration, messageOf } from "../format.ts";
import { session } from "../session.ts";
import { settings } from "../settings.ts";
import { classify } from "../step/classify.ts";
import { drawMask } from "../step/mask-map.ts";
import { TokenList } from "../step/token-list.ts";
import { type Allowed, Walk } from "../step/walk.ts";
import { keepingUp, tokenSpan } from "../transcript.ts";

/** How long the random sampler runs between two redraws. */
const SLICE_MS = 30;
const PATHS = { cpu: "CPU", gpu: "WebGPU" };

let walk: Walk | undefined;
let list: TokenList;
/** What the GPU did for the grammar; undefined until that is known. */
let classification: string | undefined;

export function startStepPanel(): void {
  list = new TokenList((id) => settings.set({ tokens: [...settings.value.tokens, id] }));
  bindFields("budget", "path");
  onPress(byId("undo"), () => settings.set({ tokens: settings.value.tokens.slice(0, -1) }));
  onPress(byId("reset"), () => settings.set({ tokens: [] }));
  onPress(byId("random"), () => sample(false));
  onPress(byId("finish"), () => sample(true));
  session.watch(["grammar"], prepare);
  settings.watch(["budget"], begin);
  settings.watch(["tokens"], render);
}

/** An engine would not wait for the GPU. This view does, so that it shows the path that was chosen. */
async function prepare(): Promise<void> {
  const { grammar } = session.value;
  classification = undefined;
  if (!grammar) return halt("", "Waiting for the constraint to compile");
  halt("", "Classifying the vocabulary…");
  const outcome = await classify(grammar, settings.value.path).catch(messageOf);
  if (grammar !== session.value.grammar) return;
  classification = outcome;
  begin();
}

function begin(): void {
  const { grammar } = session.value;
  const { budget } = settings.value;
  if (!grammar || classification === undefined) return;
  guarded(() => {
    if (budget < grammar.minTokens)
      return halt("warn", `Raise the budget to ${count(grammar.minTokens, "token")}`);
    walk = new Walk(grammar, budget);
    render();
  });
}

async function sample(toTheEnd: boolean): Promise<void> {
  if (walk?.done) settings.set({ tokens: [] });
  const started = walk;
  let tokens = settings.value.tokens;
  // Any other change, such as Reset, ends the run.
  while (started && walk === started && !started.done && settings.value.tokens === tokens) {
    const until = performance.now() + (toTheEnd ? SLICE_MS : 0);
    guarded(() => {
      do started.takeRandom();
      while (!started.done && performance.now() < until);
    });
    tokens = started.ids;
    settings.set({ tokens });
    if (!toTheEnd) return;
    await new Promise((resolve) => setTimeout(resolve));
  }
}

function render(): void {
  guarded(() => {
    if (!walk) return;
    walk.follow(settings.value.tokens);
    // A link or a change of options may hold tokens that this grammar forbids.
    if (walk.ids.length < settings.value.tokens.length) return settings.set({ tokens: walk.ids });

    const { tokens, text } = walk.transcript();
    const amount = count(tokens.length, "token");
    if (!walk.done) setStatus(byId("step-status"), "", `${amount} of ${count(settings.value.budget)}`);
    else if (walk.grammar.matches(text))
      setStatus(byId("step-status"), "good", `Complete and valid, ${amount}`);
    else setStatus(byId("step-status"), "bad", "Complete, but not valid");
    const output = byId("step-output");
    keepingUp(output, () => fill(output, ...tokens.map(tokenSpan)));
    showAllowed(walk.done ? undefined : walk.allowed());
    for (const id of ["undo", "reset"]) setEnabled(byId(id), tokens.length > 0);
  });
}

function showAllowed(allowed?: Allowed): void {
  const { bundle } = session.value;
  const ids = allowed?.ids ?? [];
  setEnabled(byId("random"), Boolean(allowed));
  setEnabled(byId("finish"), Boolean(walk));
  fill(byId("finish"), walk?.done ? "Again at random" : "Finish at random");
  list.show(walk?.grammar.bundle, ids);
  drawMask(byId("mask-map"), ids, bundle?.vocabSize ?? 1);
  fill(
    byId("allowed-count"),
    walk && `${count(ids.length)} of ${count(walk.grammar.bundle.vocabSize, "token")}`,
  );
  setStatus(byId("mask-path"), allowed?.path === "gpu" ? "good" : "", allowed ? PATHS[allowed.path] : "");
  fill(
    byId("mask-note"),
    allowed &&
      `Mask in ${duration(allowed.maskMs)}${allowed.budgetShaped ? ", narrowed by the budget" : ""}. `,
    allowed ? classification : walk && "Nothing follows a stop token.",
  );
}

function halt(tone: Tone, reason: string): void {
  walk = undefined;
  setStatus(byId("step-status"), tone, reason);
  fill(byId("step-output"));
  showAllowed();
  for (const id of ["undo", "reset"]) setEnabled(byId(id), false);
}

/** Grammars are built lazily, so one can pass a limit in the middle of a walk. */
function guarded(work: () => void): void {
  try {
    work();
  } catch (error) {
    halt("bad", messageOf(error));
  }
}
