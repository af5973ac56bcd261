/** Puts one prompt to the loaded model twice: under webconstrain, and under the host alone. */

import { CONSTRAINT_KEYS, type Compiled } from "../constraint/build.ts";
import { bindFields, fixButton } from "../controls.ts";
import { byId, copy, fill, h, onPress, setEnabled } from "../dom.ts";
import { messageOf } from "../format.ts";
import { Answer, confidenceTable, ratedValues } from "../model/answer.ts";
import type { ModelWorker } from "../model/client.ts";
import { model } from "../model/loader.ts";
import type { Job, Outcome, Side } from "../model/protocol.ts";
import { bindStop, occupy, recoverFrom, run } from "../model/run.ts";
import { snippet } from "../model/snippet.ts";
import { session } from "../session.ts";
import { shortfall } from "../workspace/advice.ts";
import { settings } from "../workspace/state.ts";

const STOCK_TITLES = { "web-llm": "Stock web-llm", transformers: "Unconstrained" };

/** The answers on show, and what they answer. */
let shown: { answers: Record<Side, Answer>; question: string } | undefined;

export function startModelPanel(): void {
  bindFields("prompt", "maxTokens");
  onPress(byId("generate"), () => occupy(compare));
  bindStop(byId("stop"));
  onPress(byId("copy-code"), copyCode);
  model.watch(["state", "offer"], refresh);
  run.watch(["state"], refresh);
  session.watch(["compiled"], refresh);
  settings.watch(["view", "prompt", "maxTokens"], refresh);
}

/** All that an answer depends on, but for chance. */
function question(): string {
  const asked = ([...CONSTRAINT_KEYS, "prompt", "maxTokens"] as const).map((key) => settings.value[key]);
  return JSON.stringify([session.value.served?.version, model.value.offer?.model, ...asked]);
}

function refresh(): void {
  const { compiled } = session.value;
  const { view, prompt, maxTokens } = settings.value;
  const chosen = model.value.offer?.model;
  if (view !== "model") return;
  const lack = compiled && budgetLack(compiled);
  byId("budget-note").hidden = !lack;
  fill(byId("budget-note"), h("span", {}, lack?.message), lack?.fix && fixButton(lack.fix));
  setEnabled(
    byId("generate"),
    run.value.state === "idle" && model.value.state === "ready" && Boolean(compiled) && !lack,
  );
  setEnabled(byId("copy-code"), Boolean(compiled && chosen));
  fill(byId("code"), compiled && chosen && snippet({ ...compiled, model: chosen, prompt, maxTokens }));

  const isCurrent = shown?.question === question();
  byId("results").classList.toggle("stale", !isCurrent);
  byId("stale-note").hidden = !shown || isCurrent;
  for (const answer of Object.values(shown?.answers ?? {})) answer.judge(isCurrent ? compiled : null);
}

function budgetLack({ grammar }: Compiled): ReturnType<typeof shortfall> {
  try {
    return shortfall(grammar.minTokens, "maxTokens", settings.value.maxTokens);
  } catch (error) {
    return { message: messageOf(error) };
  }
}

async function copyCode(): Promise<void> {
  const code = byId("code");
  if (await copy(byId("copy-code"), code.textContent, "The code is selected, so copy it with the keyboard."))
    return;
  byId<HTMLDetailsElement>("code-details").open = true;
  getSelection()?.selectAllChildren(code);
  code.scrollIntoView({ block: "nearest" });
}

async function compare(): Promise<void> {
  const { worker, offer } = model.value;
  const { compiled } = session.value;
  if (!worker || !offer?.model || !compiled) return;
  const { host } = offer.model;
  const { demand, options } = compiled;
  const { prompt, maxTokens } = settings.value;
  const job = { demand, options, prompt, maxTokens, seed: Math.floor(Math.random() * 2 ** 31) };
  const answers = {
    ours: new Answer("ours", "webconstrain"),
    stock: new Answer("stock", STOCK_TITLES[host]),
  };
  shown = { answers, question: question() };
  byId("results").hidden = false;
  fill(byId("answers"), answers.ours.element, answers.stock.element);
  showFindings();
  refresh();

  const isFree = "constraint" in demand && (demand.constraint.regex ?? demand.constraint.lark) !== undefined;
  const note = isFree ? "web-llm takes no regex or Lark, so this side runs unconstrained." : "";
  answers.stock.say(
    "",
    "Waiting",
    host === "web-llm" ? note : "The same exact prompt, in Transformers.js alone.",
  );
  for (const side of ["ours", "stock"] as const) {
    if (run.value.state !== "running" || model.value.worker !== worker) answers[side].say("", "Not run");
    else await generate(worker, answers[side], { ...job, side });
    showFindings(answers.ours.outcome, answers.stock.outcome);
    refresh();
  }
}

async function generate(worker: ModelWorker, answer: Answer, job: Job): Promise<void> {
  answer.say("", "Reading the prompt");
  try {
    answer.conclude(await worker.run({ kind: "generate", job }, (progress) => answer.add(progress)));
  } catch (error) {
    answer.say(...recoverFrom(error));
  }
}

function showFindings(ours?: Outcome, stock?: Outcome): void {
  const ratio = ours?.msPerToken && stock?.msPerToken && stock.msPerToken / ours.msPerToken;
  fill(byId("speed"), ratio ? `${ratio.toFixed(1)} times the speed per token` : "");
  byId("confidence-part").hidden = !ours || ratedValues(ours).length === 0;
  fill(byId("confidence-table"), ours && confidenceTable(ours));
  byId("prompt-details").hidden = !ours?.prompt;
  fill(byId("exact-prompt"), ours?.prompt);
}
