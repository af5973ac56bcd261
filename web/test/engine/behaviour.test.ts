import { afterAll, beforeAll, chai, describe, test } from "vitest";
import { CASES } from "../../../tests/browser/pages/behaviour/index.js";
import * as entry from "../../src/hosts/transformers/index.ts";
import { asking, engineOn } from "./support.ts";

describe.each(["directly", "through a port"])("Transformers.js in Node, %s", (way) => {
  const { port1, port2 } = new MessageChannel();
  const base = { messages: asking("Hi"), seed: 1, temperature: 1, max_tokens: 48 };
  let engine: entry.Engine;
  beforeAll(async () => {
    if (way !== "directly") entry.exposeEngine(engineOn("noise"), port1);
    engine = way === "directly" ? await engineOn("noise") : entry.connectEngine(port2);
  });
  afterAll(() => port1.close());
  for (const [name, run] of Object.entries(CASES)) {
    test(name, () => run({ ...entry, expect: chai.expect, engine, base }));
  }
});
