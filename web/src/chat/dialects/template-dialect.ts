/** A model that has its own Jinja template, from which all that is particular to it is derived when first needed. */

import { nextTask } from "../../bundle/slices.ts";
import type { WebConstrainError } from "../../errors.ts";
import { tablesOf } from "../../matcher/bundle-tables.ts";
import type { Bundle } from "../../types.ts";
import { Clock } from "../jinja/evaluate.ts";
import { Template } from "../jinja/index.ts";
import { callsOf } from "../messages.ts";
import { once } from "../once.ts";
import type { Message } from "../request.ts";
import { TAG } from "../text.ts";
import { markersOf } from "../thought.ts";
import type { Prompt } from "../turn.ts";
import { arrangementsOf } from "./arrangements.ts";
import { type DerivedStyle, deriveStyle } from "./call-style.ts";
import { deriveWants } from "./derive-calls.ts";
import { type DerivedLayout, deriveLayout } from "./derive-layout.ts";
import type { Conversation, Dialect } from "./dialect.ts";
import { Literals } from "./literals.ts";
import { lossError, lostMessage } from "./lost-messages.ts";
import { MARKS, orEmpty, Probe, type ProbeOptions, QUESTION } from "./probe.ts";
import { PYTHON_MARKERS } from "./python-wording.ts";
import { REPAIRS, type Wants, wireMessages, wireTools } from "./wire.ts";
import { definitionOf, GENERIC, withSystemText, withTools } from "./wordings.ts";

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
  readonly #knowsPython: boolean;
  readonly #thinkingSwitch: string = "enable_thinking";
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
    const prompted = (thinking: boolean) =>
      this.#probe.whole([QUESTION], { addsHeader: true, kwargs: { thinking } });
    // Other templates use the word for an earlier turn's thought.
    if (!this.reads(this.#thinkingSwitch) && this.reads("thinking") && prompted(true) !== prompted(false))
      this.#thinkingSwitch = "thinking";
    this.layout = {
      ...deriveLayout(this.#probe, this.#stops, this.#callWants),
      readsThinkingFlag: this.reads(this.#thinkingSwitch),
    };
    const known = manifest.template?.reasoning;
    if (known) this.layout.thought ??= markersOf(known.begin, known.end);
    const { alphabet } = tablesOf(bundle);
    const tags = new Set(template.source.match(new RegExp(TAG, "g")));
    const markers = [...tags].filter((tag) => !alphabet.controlTokens.has(tag) && alphabet.findToken?.(tag));
    this.#knowsPython = PYTHON_MARKERS.every(
      (tag) => alphabet.controlTokens.has(tag) || alphabet.findToken?.(tag),
    );
    // Earlier calls may have to be written into the model's own words.
    if (this.#knowsPython) markers.push(...PYTHON_MARKERS.filter((tag) => !tags.has(tag)));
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
    const [probe, stops, knowsPython] = [this.#probe, this.#stops, this.#knowsPython];
    return deriveStyle(this.bundle, {
      probe,
      layout: this.layout,
      stops,
      wants: this.#callWants(),
      knowsPython,
    });
  }

  async prompt(conversation: Conversation): Promise<{ prompt: Prompt; header: string }> {
    this.#clock = new Clock();
    let { messages, tools } = conversation;
    const speaksOfTools =
      tools.length > 0 || messages.some((message) => message.role === "tool" || callsOf(message).length > 0);
    const style = speaksOfTools ? await this.callStyle() : undefined;
    if (style?.wording)
      messages = withTools(messages, [], style.wording, {
        ...AS_WRITTEN,
        hasToolRole: style.hasToolRole === true,
      });
    if (style?.example && tools.length > 0) {
      [messages, tools] = [
        withSystemText(messages, GENERIC.describe(tools.map(definitionOf), style.example), AS_WRITTEN),
        [],
      ];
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
    const { text, variables } = this.#renderWhole(messages, options);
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

  /** In the first arrangement of which the template loses nothing. If there is none, throws the first one's fault. */
  #renderWhole(messages: readonly Message[], options: ProbeOptions) {
    const system = this.#probe.needsSystem ? "required" : this.#takesSystem() ? "optional" : "refused";
    let firstError: unknown;
    for (const arranged of arrangementsOf(messages, system)) {
      try {
        const { text, variables } = this.#render(arranged, options);
        const lost = lostMessage(text, variables.messages, (marked) =>
          orEmpty(() => this.template.render({ ...variables, messages: marked }, this.#clock)),
        );
        if (!lost) return { text, variables };
        firstError ??= lossError(lost);
      } catch (error) {
        if ((error as WebConstrainError).code !== "template-error") throw error;
        firstError ??= error;
      }
    }
    throw firstError;
  }

  /** Throws the template's first error if no repair helps. */
  #render(
    messages: readonly Message[],
    { tools = [], addsHeader = false, enableThinking, kwargs, wants }: ProbeOptions,
  ) {
    const hasSeveral = messages.some((message) => callsOf(message).length > 1);
    // A probe must see that a template takes only single calls.
    const repairs = REPAIRS.slice(0, hasSeveral && addsHeader ? 3 : 2);
    let firstError: unknown;
    for (const repair of repairs) {
      const variables = {
        ...this.specialTokens,
        messages: wireMessages(messages, { ...this.#wants, ...wants }, repair),
        tools: wireTools(tools, repair),
        documents: null,
        add_generation_prompt: addsHeader,
        [this.#thinkingSwitch]: enableThinking,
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
