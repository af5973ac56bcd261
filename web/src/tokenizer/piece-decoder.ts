/** How a tokenizer.json spells bytes as text. A piece is such a spelling; a token is the bytes. */

import { isObject } from "../bundle/manifest.ts";
import { type Fields, malformed, TOKENIZER, unsupported } from "./faults.ts";

export const METASPACE = "▁";

// GPT-2's alphabet: printable Latin-1 stands for itself, and the other bytes take U+0100 onwards.
export const BYTE_LEVEL_ALPHABET: string[] = [];
const BYTE_OF_CHARACTER = new Int16Array(0x144).fill(-1);
for (let byte = 0, moved = 0x100; byte < 256; byte++) {
  const isPrintable = (byte > 0x20 && byte < 0x7f) || (byte > 0xa0 && byte !== 0xad);
  BYTE_LEVEL_ALPHABET[byte] = String.fromCharCode(isPrintable ? byte : moved++);
  BYTE_OF_CHARACTER[BYTE_LEVEL_ALPHABET[byte].charCodeAt(0)] = byte;
}

const BYTE_PIECE = /^<0x([\da-fA-F]{2})>$/;
const HALF_A_PAIR = /\p{Cs}/u;
const encoder = new TextEncoder();

export class PieceDecoder {
  stripsLeadingSpace = false;
  #spelling: "ByteLevel" | "ByteFallback" | undefined;
  readonly #replacements: [old: string, text: string][] = [];

  constructor(file: Fields, model: Fields) {
    if (model.type === "WordPiece" || model.continuing_subword_prefix)
      throw unsupported("is a WordPiece tokenizer");
    if (model.end_of_word_suffix || (model.type === "WordLevel" && !file.decoder)) {
      throw unsupported("is a word-based tokenizer");
    }
    for (const step of file.decoder ? flattened(file.decoder) : impliedSteps(file, model)) this.#add(step);
  }

  get type(): string {
    if (this.#spelling === "ByteLevel") return "byte_level";
    return this.#spelling || this.#replacements.length > 0 ? "byte_fallback" : "raw";
  }

  /** Appends what a piece adds in the middle of a text. */
  decode(piece: string, out: ByteSink): void {
    const isByteLevel = this.#spelling === "ByteLevel";
    if (isByteLevel && this.#replacements.length === 0 && putByteLevel(piece, out)) return;
    let text = piece;
    for (const [old, replacement] of this.#replacements) {
      if (text.includes(old)) text = text.split(old).join(replacement);
    }
    // As in the `tokenizers` decoder, a piece with a character outside the alphabet stands for itself.
    if (isByteLevel && putByteLevel(text, out)) return;
    const bytes = out.reserve(3 * text.length);
    const hex = this.#spelling === "ByteFallback" && text.length === 6 && BYTE_PIECE.exec(text)?.[1];
    if (hex) bytes[out.length++] = Number.parseInt(hex, 16);
    // No decoder can write half a surrogate pair, so such a piece has no bytes and is never allowed.
    else if (!HALF_A_PAIR.test(text))
      out.length += encoder.encodeInto(text, bytes.subarray(out.length)).written;
  }

  textOf(piece: string): string {
    const out = new ByteSink();
    this.decode(piece, out);
    return new TextDecoder("utf-8", { ignoreBOM: true }).decode(out.bytes.subarray(0, out.length));
  }

  #add(step: Fields): void {
    const { type, content = "", start = 0, stop = 0 } = step;
    const literal = type === "Replace" && literalOf(step.pattern);
    if (type === "ByteLevel" || type === "ByteFallback") this.#spelling = type;
    else if (type === "Metaspace") {
      this.#replacements.push([String(step.replacement ?? METASPACE), " "]);
      const never = step.prepend_scheme === "never" || step.prepend === "never";
      this.stripsLeadingSpace ||= !never && step.add_prefix_space !== false;
    } else if (literal) this.#replacements.push([literal, String(content)]);
    else if (type === "Strip" && content === " " && Number(start) <= 1 && stop === 0) {
      this.stripsLeadingSpace ||= start === 1;
    } else if (type !== "Fuse") throw unsupported(`has a ${type ?? "nameless"} decoder step`);
  }
}

/** Bytes end to end, in a buffer that grows. */
export class ByteSink {
  bytes = new Uint8Array(64);
  length = 0;

  reserve(count: number): Uint8Array {
    if (this.length + count > this.bytes.length) {
      const grown = new Uint8Array(2 * (this.length + count));
      grown.set(this.bytes);
      this.bytes = grown;
    }
    return this.bytes;
  }
}

/** Appends nothing, and gives false, if a character is outside the alphabet. */
function putByteLevel(text: string, out: ByteSink): boolean {
  const bytes = out.reserve(text.length);
  let { length } = out;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code >= BYTE_OF_CHARACTER.length || BYTE_OF_CHARACTER[code] < 0) return false;
    bytes[length++] = BYTE_OF_CHARACTER[code];
  }
  out.length = length;
  return true;
}

function flattened(step: unknown): Fields[] {
  if (!isObject(step))
    throw malformed(TOKENIZER, "has a decoder, normalizer or pre-tokenizer that is no object");
  const inner = [step.decoders, step.pretokenizers, step.normalizers].flatMap((steps) => steps ?? []);
  return [...(step.type === "Sequence" ? [] : [step]), ...inner.flatMap(flattened)];
}

/** For a file without a decoder, the steps that undo what its encoder does. */
function impliedSteps(file: Fields, model: Fields): Fields[] {
  if (model.byte_level) return [{ type: "ByteLevel" }];
  const encoding = [file.normalizer, file.piece_normalizer, file.pre_tokenizer]
    .filter(Boolean)
    .flatMap(flattened);
  const steps = encoding.filter(({ type }) => type === "ByteLevel" || type === "Metaspace");
  if (encoding.some(({ type, content }) => type === "Replace" && content === METASPACE)) {
    steps.push({ type: "Metaspace", add_prefix_space: encoding.some(({ type }) => type === "Prepend") });
  }
  return model.byte_fallback ? [...steps, { type: "ByteFallback" }] : steps;
}

/** A regular expression could match across tokens; the one that converters write cannot. */
function literalOf(pattern: unknown): string | undefined {
  const { Regex: regex, String: literal } = isObject(pattern) ? pattern : ({} as Fields);
  if ((isObject(regex) ? regex.pattern : regex) === METASPACE) return METASPACE;
  return typeof literal === "string" ? literal : undefined;
}
