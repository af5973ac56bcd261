/** More commands for eval's runner: our plain `generate`, and the tools that an app might use in our place. */

import type { Tensor } from "@huggingface/transformers";
import { StructuredOutputProcessor } from "@huggingface/transformers-structured-output";
import { Pools } from "../../web/src/chat/examples/pool.ts";
import { schemaWording } from "../../web/src/chat/instructions/wording.ts";
import { probabilities, type State } from "../../webconstrain/node/runner.mjs";
import { firstObject, lenientValue, type Schema, writtenCalls } from "./lenient.ts";

const MAX_TOKENS = 384;
const COPY =
  "Copy each value from the user's text exactly. Do not guess: use null for anything that the text does not state.";

interface Asked {
  input: string;
}

const generatesPrompt = (schema: Schema) => schemaWording({ schema: JSON.stringify(schema) }, false);

const PROMPTS = {
  schema: (schema: Schema) => `${generatesPrompt(schema)}\n${COPY}`,
  form(schema: Schema) {
    const fields = Object.entries(schema.properties ?? {});
    const notes = fields.map(
      ([name, field]) => `- ${name}: ${field.description}${field.enum ? ` (${field.enum.join(", ")})` : ""}`,
    );
    const form = Object.fromEntries(fields.map(([name, { type }]) => [name, type === "array" ? [] : null]));
    return `Fill in this JSON form from the user's text, and answer with it alone:\n${JSON.stringify(form)}\n\n${notes.join("\n")}\n\n${COPY}`;
  },
};

export async function generate({ host, engine, task: { schema } }: State, { input }: Asked) {
  const { value, confidence } = await host.generate(
    engine,
    { schema },
    {
      messages: [{ role: "user", content: input }],
      temperature: 0,
      max_tokens: MAX_TOKENS,
      extra_body: { webconstrain: { confidence: true, onCut: "report" } },
    },
  );
  return { value, confidence: probabilities(confidence) };
}

export async function structuredOutput({ pipeline, task: { schema } }: State, { input }: Asked) {
  // The peer refuses formats.
  const json_schema = JSON.parse(JSON.stringify(schema), (key, value) =>
    key === "format" && typeof value === "string" ? undefined : value,
  );
  const logits_processor = new StructuredOutputProcessor(pipeline.tokenizer, {
    type: "json_schema",
    json_schema,
  });
  const text = await write(
    pipeline,
    { messages: turns(generatesPrompt(schema), input) },
    { logits_processor },
  );
  return { value: lenientValue(firstObject(text), schema) };
}

export async function unconstrained(
  { pipeline, task: { schema } }: State,
  { input, prompt }: Asked & { prompt: keyof typeof PROMPTS },
) {
  const text = await write(pipeline, { messages: turns(PROMPTS[prompt](schema), input) });
  return { value: lenientValue(firstObject(text), schema) };
}

export async function unconstrainedCall({ pipeline }: State, request: Request) {
  return { value: writtenCalls(await write(pipeline, request)) };
}

/** The text that the model reads under `generate`, and under the peer that is said to have the same prompt. */
export async function prompts({ host, engine, pipeline, task: { schema } }: State, { input }: Asked) {
  const extra_body = { webconstrain: { trace: true, onCut: "report" } } as const;
  const request = { messages: [{ role: "user" as const, content: input }], max_tokens: 16, extra_body };
  const { prompt } = await host.generate(engine, { schema }, request);
  const settings = { add_generation_prompt: true, tokenize: false };
  return [prompt, pipeline.tokenizer.apply_chat_template(turns(generatesPrompt(schema), input), settings)];
}

const pools = new Pools();

/** The vote that `choose` weighs with the model, alone: by the words that a message shares with examples and labels. */
export async function vote({ task: { labels, examples } }: State, { input }: Asked) {
  const votes = await (await pools.of(examples).voteAmong({ labels }, true)).on(input);
  return { value: labels[votes.indexOf(Math.max(...votes))] };
}

let centres: number[][] | undefined;

/** The embedding alone: the nearest centre of a label's examples, or else the nearest label's name. */
export async function nearestLabel({ embed, task }: State, { input }: Asked) {
  if (!embed) throw new Error("This contender needs an embedding model.");
  const { labels, examples = [] }: { labels: string[]; examples?: { input: string; value: string }[] } = task;
  const dot = (a: number[], b: number[]) => a.reduce((sum, each, index) => sum + each * b[index], 0);
  centres ??= await Promise.all(
    labels.map(async (label) => {
      const texts = examples.filter(({ value }) => value === label).map((example) => example.input);
      const vectors = await embed(texts.length ? texts : [label.replaceAll("_", " ")]);
      const sum = vectors.reduce((total, vector) => total.map((each, index) => each + vector[index]));
      const length = Math.sqrt(dot(sum, sum));
      return sum.map((each) => each / length);
    }),
  );
  const [vector] = await embed([input]);
  const likeness = centres.map((centre) => dot(centre, vector));
  return { value: labels[likeness.indexOf(Math.max(...likeness))] };
}

interface Request {
  messages: { role: string; content: string }[];
  tools?: object[];
  max_tokens?: number;
}

const turns = (system: string, input: string) => [
  { role: "system", content: system },
  { role: "user", content: input },
];

/** Transformers.js's own greedy loop, on the model's own template. */
async function write(
  { model, tokenizer }: State["pipeline"],
  { messages, tools, max_tokens = MAX_TOKENS }: Request,
  settings = {},
): Promise<string> {
  const inputs = tokenizer.apply_chat_template(messages, { tools, add_generation_prompt: true });
  const output: Tensor = await model.generate({
    ...inputs,
    ...settings,
    max_new_tokens: max_tokens,
    do_sample: false,
  });
  const written = Array.from(output.data as BigInt64Array, Number).slice(inputs.input_ids.size);
  if (written.at(-1) === tokenizer.eos_token_id) written.pop();
  // A call's markers may be special tokens.
  return written.length ? tokenizer.decode(written, { clean_up_tokenization_spaces: false }) : "";
}
