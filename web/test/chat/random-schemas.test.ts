import { expect, test } from "vitest";
import { TurnBuilder } from "../../src/chat/turn-builder.ts";
import { WebConstrainError } from "../../src/errors.ts";
import { generators } from "../json-schema/generators.ts";
import { oracle } from "../json-schema/support.ts";
import { rounds } from "../support/rounds.ts";
import { randomWalk, seededRandom } from "../support/walks.ts";
import { bundleFor, objectOf, TEMPLATES, tool, turnOf } from "./support.ts";

const ROUNDS = rounds(25);
const NOTATIONS = [
  "bare-python",
  "key-tags",
  "own-quotes",
  "typed-tags",
  "gemma4",
  "glm4_7",
  "lfm2_2_5",
  "qwen3_5_think",
];

test.each(NOTATIONS.filter((name) => name in TEMPLATES))(
  "%s: walks through random schemas give valid arguments",
  async (name) => {
    const builder = new TurnBuilder(
      bundleFor(TEMPLATES[name], { tokens: ["', ", "')", "\n</parameter>\n", "None", "null"] }),
    );
    let walks = 0;
    for (let seed = 0; seed < ROUNDS; seed++) {
      const random = seededRandom(seed + 1000 * NOTATIONS.indexOf(name));
      const { schema, pick } = generators(random);
      const parameters =
        seed % 3 === 0
          ? { allOf: [schema(2)], type: "object" }
          : objectOf({ a: schema(2), b: schema(1) }, ["a"]);
      const request = {
        tools: [tool("f", parameters)],
        tool_choice: "required",
        extra_body: { enable_thinking: false },
      };
      const turn = await turnOf(builder, request, {
        strict: pick([true, false]),
        keyOrder: pick(["schema", "any"]),
      }).catch((error) => {
        if (!(error instanceof WebConstrainError)) throw error;
      });
      if (!turn) continue;
      const validate = oracle(parameters);
      for (const spare of [0, 10, 60]) {
        const { text } = randomWalk(turn.grammar, random, { maxTokens: turn.grammar.minTokens + spare });
        const { calls } = turn.read(text as string, true);
        const isValid =
          calls.length > 0 && calls.every((call) => call.complete && validate(JSON.parse(call.arguments)));
        expect(isValid, JSON.stringify({ parameters, text, calls })).toBe(true);
        walks++;
      }
    }
    expect(walks).toBeGreaterThan(ROUNDS);
  },
  120_000,
);
