// What the cases share.

export const PERSON = {
  type: "object",
  properties: {
    full_name: { type: "string", maxLength: 6 },
    age: { type: "integer", minimum: 0, maximum: 9 },
  },
  required: ["full_name", "age"],
};
export const ENDLESS = { schema: { type: "string", minLength: 600 } };
export const CITY = { type: "object", properties: { city: { enum: ["Oslo", "Rome"] } }, required: ["city"] };
export const TOOLS = [{ type: "function", function: { name: "weather", parameters: CITY } }];

export const asking = (content) => [{ role: "user", content }];
export const options = (webconstrain) => ({ extra_body: { webconstrain } });
export const failure = (promise) =>
  promise.then(
    () => "It did not fail.",
    (error) => error,
  );

export async function collect(chunks) {
  const all = [];
  for await (const chunk of await chunks) all.push(chunk);
  return all;
}

export async function expectWhole({ expect, generate, engine, base }) {
  expect((await generate(engine, { schema: { const: [true] } }, base)).value).to.eql([true]);
}
