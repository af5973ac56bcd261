/** Runs web-llm. One engine answers both ways: attached, and then detached, which is stock web-llm. */

import { MLCEngine, prebuiltAppConfig } from "@mlc-ai/web-llm";
import type { Tool } from "../../src/chat/offer.ts";
import { type Attachment, attach, chat } from "../../src/hosts/web-llm/index.ts";
import { type Bundle, loadBundle } from "../../src/index.ts";
import type { Demand } from "../constraint/paste.ts";
import { checkedTools } from "../constraint/tools.ts";
import type { Command, Job, Outcome } from "./protocol.ts";
import { obey, ourRequest, plainRequest, post, readStream, runExtraction } from "./worker-side.ts";

const engine = new MLCEngine({
  initProgressCallback: ({ progress, text }) => post({ kind: "loading", fraction: progress, text }),
});
let bundle: Bundle;
let attachment: Attachment | undefined;

obey(run, () => engine.interruptGenerate());

async function run(command: Command) {
  if (command.kind === "list") return prebuiltAppConfig.model_list;
  if (command.kind === "generate") return generate(command.job);
  if (command.kind === "extract") {
    attachment ??= await attach(engine, bundle);
    return runExtraction(engine, command.job);
  }
  if (command.model.host !== "web-llm") throw new TypeError("This worker runs only web-llm's models.");
  const { record } = command.model;
  bundle = await loadBundle(command.bundleUrl);
  engine.setAppConfig({ model_list: [record] });
  await engine.reload(record.model_id);
  attachment = await attach(engine, bundle); // so that a bundle for another tokenizer is refused now
  return { ownVocabulary: false };
}

async function generate(job: Job): Promise<Outcome> {
  if (job.side === "ours") attachment ??= await attach(engine, bundle);
  else {
    attachment?.detach();
    attachment = undefined;
  }
  await engine.resetChat();
  const stock = () => engine.chat.completions.create({ ...plainRequest(job), ...stockFields(job.demand) });
  return readStream(job.side === "ours" ? () => chat(engine, ourRequest(job)) : stock, job);
}

function asFunction({ name, description, parameters }: Tool) {
  return { type: "function", function: { name, description, parameters: JSON.parse(parameters) } };
}

/** web-llm has no way to ask for a regex or a Lark grammar. */
function stockFields(demand: Demand): object {
  if ("tools" in demand) return { tools: checkedTools(demand.tools).map(asFunction) };
  const { constraint } = demand;
  if (constraint.schema !== undefined)
    return { response_format: { type: "json_object", schema: constraint.schema } };
  if (constraint.ebnf !== undefined)
    return { response_format: { type: "grammar", grammar: constraint.ebnf } };
  if ((constraint.regex ?? constraint.lark) !== undefined) return {};
  return { response_format: { type: "structural_tag", structural_tag: constraint.structuralTag } };
}
