/** What the benchmark needs of each engine. */

export interface Setup {
  engine: string;
  /** The engine's own ES module. */
  moduleUrl: string;
  /** Further files that it will fetch. */
  prefetchUrls: string[];
  bundleUrl: string;
  /** The `Vocabulary`, as JSON. */
  vocabularyUrl: string;
  maxTokens?: number;
}

/** What an app's tokenizer already holds by the time it needs a constraint. */
export interface Vocabulary {
  /** Each id's token as the tokenizer spells it. */
  tokens: string[];
  /** Each id's bytes in hex. */
  hex: string[];
  type: string;
  stopTokenIds: number[];
  controlIds: number[];
}

export interface Stepper {
  mask(): unknown;
  accept(id: number): boolean;
  dispose?(): void;
}

export interface Compiled {
  start(): Stepper | Promise<Stepper>;
  dispose?(): void;
}

export type Compile = (schema: string) => Compiled | Promise<Compiled>;

/** The outer call does what is not timed. The inner one imports the engine and prepares its vocabulary. */
export type Engine = (setup: Setup) => Promise<() => Promise<Compile>>;

export async function fetchVocabulary({ vocabularyUrl }: Setup): Promise<Vocabulary> {
  return (await fetch(vocabularyUrl)).json();
}
