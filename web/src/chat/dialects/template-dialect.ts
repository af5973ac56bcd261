/** A model that has its own Jinja template, from which all that is particular to it is derived when first needed. */

import { nextTask } from "../../bundle/slices.ts";
import type { WebConstrainError } from "../../errors.ts";
import { tablesOf } from "../../matcher/bundle-tables.ts";
import type { Bundle, Finding } from "../../types.ts";
import { writeCalls } from "../calls/calls.ts";
import { Clock } from "../jinja/evaluate.ts";
import { Template } from "../jinja/index.ts";
import { callsOf } from "../messages.ts";
import { once } from "../once.ts";
import type { Message } from "../request.ts";
import { TAG } from "../text.ts";
import { markersOf } from "../thought.ts";
import type { Prompt } from "../turn.ts";
import {
  type CallWants,
  callWriter,
  deriveFormat,
  deriveWants,
  hasOwnFooter,
  survivesRoundTrip,
} from "./derive-calls.ts";
import { type DerivedLayout, deriveLayout } from "./derive-layout.ts";
import type { CallStyle, Conversation, Dialect } from "./dialect.ts";
import { Literals } from "./literals.ts";
import { lossError, lostMessage } from "./lost-messages.ts";
import { MARKS, orEmpty, PROBE_TOOLS, Probe, type ProbeOptions, QUESTION } from "./probe.ts";
import { REPAIRS, type Wants, wireMessages, wireTools } from "./wire.ts";
import {
  definitionOf,
  exampleOf,
  GENERIC,
  HERMES,
  type Wording,
  withSystemText,
  withTools,
} from "./wordings.ts";

interface DerivedStyle extends CallStyle {
  /** Present if the template writes calls and results, and otherwise `wording` is. */
  wants?: CallWants;
  wording?: Wording;
  /** Present if we list the tools, and show this as a call. */
  example?: string;
}

const AS_WRITTEN = { defaultSystem: "", hasToolRole: false };

/** It pauses between the steps of a derivation, so that the page can draw. */
export async function templateDialect(
  bundle: Bundle,
  source: string,
  specialTokens: Record<string, string>,
): Promise<Dialect> {
  const template = new Template(source);
  await nextTask();
  const dialect = new TemplateDialect(bundle, template, specialTokens);
  await nextTask();
  return dialect;
}

class TemplateDialect implements Dialect {
  readonly layout: DerivedLayout;
  readonly #probe: Probe;
  readonly #stops: string[];
  readonly #literals: Literals;
  /** Renewed for each request, and shared by its probes and its prompt. */
  #clock = new Clock();
  /** What holds for every conversation, as far as it is known. */
  readonly #wants: Wants = { argumentsAsText: false, emptyContents: [""], textParts: "joined" };
  #style?: Promise<DerivedStyle>;

  constructor(
    private readonly bundle: Bundle,
    private readonly template: Template,
    private readonly specialTokens: Record<string, string>,
  ) {
    const { controlTokens, manifest, stopTokenIds } = bundle;
    this.#probe = new Probe(template.source, (messages, options) => this.#render(messages, options).text);
    this.#stops = stopTokenIds.flatMap((id) => controlTokens.get(id) || []);
    const shows = (textParts: Wants["textParts"]) =>
      this.#probe.whole([QUESTION], { addsHeader: true, wants: { textParts } }).includes(MARKS.question);
    if (!shows("joined") && shows("required")) this.#wants.textParts = "required";
    this.layout = deriveLayout(this.#probe, this.#stops, this.#callWants);
    const known = manifest.template?.reasoning;
    if (known) this.layout.thought ??= markersOf(known.begin, known.end);
    const { alphabet } = tablesOf(bundle);
    const tags = new Set(template.source.match(new RegExp(TAG, "g")));
    const markers = [...tags].filter((tag) => !alphabet.controlTokens.has(tag) && alphabet.findToken?.(tag));
    this.#literals = new Literals([...alphabet.controlTokens.keys()], markers);
  }

  readonly #callWants = once(() => deriveWants(this.#probe));

  readonly #takesSystem = once(() => {
    const messages = [{ role: "system", content: MARKS.system } as const, QUESTION];
    return this.#probe.whole(messages, { addsHeader: true }).includes(MARKS.system);
  });

  /** Some templates take parts only from a user, and print those of others as Python's lists. */
  readonly #takesParts = once(() => {
    const roles = [...(this.#takesSystem() ? ["system"] : []), "user", "assistant", "user"];
    const messages = roles.map((role, index) => ({
      role,
      content: [{ type: "text", text: MARKS.question + index }],
    }));
    const text = this.#probe.whole(messages as Message[], { wants: { textParts: "kept" } });
    return (
      roles.every((_, index) => text.includes(MARKS.question + index)) && !/['"]type['"]: ['"]text/.test(text)
    );
  });

  reads(variable: string): boolean {
    return this.template.source.split(/\W+/).includes(variable);
  }

  callStyle(): Promise<DerivedStyle> {
    this.#clock = new Clock();
    this.#style ??= this.#deriveStyle().catch((error) => {
      this.#style = undefined;
      throw error;
    });
    return this.#style;
  }

  async #deriveStyle(): Promise<DerivedStyle> {
    const listing = this.#probe.whole([QUESTION], { tools: PROBE_TOOLS, addsHeader: true });
    const listsTools = listing.includes(MARKS.names[0]);
    const wants = this.#callWants();
    if (!wants) {
      // A list that asks for calls in a form that is read anyway is better than ours.
      const asked = listsTools ? /<\|?tool_call\|?>/.exec(listing)?.[0] : undefined;
      if (!asked) return inOurWords("writes no calls, so tools, calls and results are");
      const wording = asked === "<tool_call>" ? HERMES : GENERIC;
      return { ...inOurWords("writes no calls, so calls and results are", wording), example: undefined };
    }
    await nextTask();
    const write = callWriter(this.#probe, wants, this.layout, this.#stops);
    const format = deriveFormat(write, hasOwnFooter(this.#probe, wants, this.layout));
    await nextTask();
    const isSound = format && survivesRoundTrip(this.bundle, format, write);
    await nextTask();
    if (!isSound) return inOurWords("writes calls that cannot be read back, so tools, calls and results are");
    if (listsTools) return { format, write, wants, findings: [] };
    const example = write([{ name: "function_name", arguments: '{"parameter": "value"}' }]);
    return { format, write, wants, example, findings: [genericFinding("does not list tools, so they are")] };
  }

  async prompt(conversation: Conversation): Promise<{ prompt: Prompt; header: string }> {
    this.#clock = new Clock();
    let { messages, tools } = conversation;
    const speaksOfTools =
      tools.length > 0 || messages.some((message) => message.role === "tool" || callsOf(message).length > 0);
    const style = speaksOfTools ? await this.callStyle() : undefined;
    if (style?.wording) messages = withTools(messages, [], style.wording, AS_WRITTEN);
    if (style?.example && tools.length > 0) {
      [messages, tools] = [
        withSystemText(messages, GENERIC.describe(tools.map(definitionOf), style.example), AS_WRITTEN),
        [],
      ];
    }
    if (["system", "developer"].includes(messages[0].role) && !this.#takesSystem()) {
      messages = inUsersTurn(messages);
    }
    let { textParts } = this.#wants;
    const hasParts = messages.some(({ content }) => Array.isArray(content));
    if (textParts === "joined" && hasParts && this.#takesParts()) textParts = "kept";
    const options = {
      tools,
      addsHeader: true,
      enableThinking: conversation.enableThinking,
      kwargs: conversation.kwargs,
      wants: { ...style?.wants, textParts },
    };
    const rendered = (given: readonly Message[]) => {
      const { text, variables } = this.#render(given, options);
      const lost = lostMessage(text, variables.messages, (marked) =>
        orEmpty(() => this.template.render({ ...variables, messages: marked }, this.#clock)),
      );
      return { text, variables, lost };
    };
    let { text, variables, lost } = rendered(messages);
    // Some templates write the system message only in front of a last message that is the user's.
    if (lost?.role === "system") ({ text, variables, lost } = rendered(inUsersTurn(messages)));
    if (lost) throw lossError(lost);
    const parts = [conversation.kwargs ?? {}, variables.tools, ...variables.messages].map((data) => ({
      data,
      isModels: Object(data).role === "assistant",
    }));
    const pieces = this.#literals.pieces(
      text,
      parts,
      ([kwargs, altered, ...rest]) => {
        const changed = {
          ...Object.fromEntries(kwargs as Map<string, unknown>),
          tools: altered,
          messages: rest,
        };
        return orEmpty(() => this.template.render({ ...variables, ...changed }, this.#clock));
      },
      style?.example,
    );
    const last = pieces.at(-1);
    return { prompt: { pieces }, header: last?.literal === false ? last.text : "" };
  }

  /** Throws the template's first error if no repair helps. */
  #render(
    messages: readonly Message[],
    { tools = [], addsHeader = false, enableThinking, kwargs, wants }: ProbeOptions,
  ) {
    const canRepair = tools.length > 0 || messages.some((message) => callsOf(message).length > 0);
    // A probe must see that a template takes only single calls.
    const repairs = REPAIRS.slice(0, !canRepair ? 1 : addsHeader ? 3 : 2);
    let firstError: unknown;
    for (const repair of repairs) {
      const variables = {
        ...this.specialTokens,
        messages: wireMessages(messages, { ...this.#wants, ...wants }, repair),
        tools: wireTools(tools, repair),
        documents: null,
        add_generation_prompt: addsHeader,
        enable_thinking: enableThinking,
        ...kwargs,
      };
      try {
        return { text: this.template.render(variables, this.#clock), variables };
      } catch (error) {
        if ((error as WebConstrainError).code !== "template-error") throw error;
        firstError ??= error;
      }
    }
    throw firstError;
  }
}

/** For a template with no place for a system message. */
function inUsersTurn(messages: readonly Message[]): Message[] {
  return withSystemText(messages, "", { ...AS_WRITTEN, defaultSystem: null });
}

function inOurWords(problem: string, wording = GENERIC): DerivedStyle {
  const { format } = wording;
  const write: CallStyle["write"] = (calls) => writeCalls(format, calls);
  return { format, write, wording, example: exampleOf(wording), findings: [genericFinding(problem)] };
}

function genericFinding(problem: string): Finding {
  const message = `The model's chat template ${problem} put in our own words. A model whose template knows tools does better.`;
  return { level: "warning", code: "generic-tools", path: "/tools", message };
}
