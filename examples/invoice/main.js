// Streams a typed invoice out of an email, then lets the model call a tool and answer from its result.
// usage: node main.js MODEL, which is a Hugging Face id or a folder

import * as transformers from "@huggingface/transformers";
import { chat, createEngine, stream } from "webconstrain/transformers";
import { z } from "zod";

const EMAIL = `Hello, here is invoice A-1042 for Maria Lopez, issued on 3 March 2025.
It covers 1 standing desk at 899.99 and 2 chairs at 175. The total is 1249.99 euros.`;

const Invoice = z.object({
  number: z.string().describe("The invoice's number"),
  customer: z.string(),
  issued: z.iso.date(),
  items: z.array(z.object({ name: z.string(), quantity: z.int(), unit_price: z.number() })),
  total: z.number(),
});

const TOOLS = [
  {
    type: "function",
    function: {
      name: "payment_status",
      description: "Looks up whether an invoice has been paid",
      parameters: z.object({ invoice_number: z.string() }),
    },
  },
];
const PAYMENTS = new Map([["A-1042", { paid: true, paid_on: "2025-03-17" }]]);

const pipeline = await transformers.pipeline("text-generation", process.argv[2], { dtype: "q8" });
const engine = await createEngine(transformers, pipeline);

let invoice;
let shown = 0;
for await (const update of stream(
  engine,
  { schema: Invoice },
  { messages: [{ role: "user", content: EMAIL }] },
)) {
  process.stdout.write(update.text.slice(shown));
  shown = update.text.length;
  if (!update.done) continue;
  invoice = update.value;
  console.log(`\n(${update.usage.completion_tokens} tokens in ${update.passes} passes)\n`);
}

const messages = [{ role: "user", content: `Has invoice ${invoice.number} been paid?` }];
const { message } = (await chat(engine, { messages, tools: TOOLS })).choices[0];
messages.push(message);
for (const { id, function: call } of message.tool_calls ?? []) {
  const result = PAYMENTS.get(JSON.parse(call.arguments).invoice_number) ?? { error: "No such invoice" };
  console.log(`${call.name}(${call.arguments}) gave ${JSON.stringify(result)}`);
  messages.push({ role: "tool", tool_call_id: id, content: result });
}
const answer = message.tool_calls
  ? (await chat(engine, { messages, tools: TOOLS })).choices[0].message
  : message;
console.log(answer.content);
