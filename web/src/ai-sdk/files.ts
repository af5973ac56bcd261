/** Gives a model the files that it can read, and refuses the rest: it would answer as if it had read them. */

import type { LanguageModelV3DataContent, SharedV4FileData } from "@ai-sdk/provider";
import { invalidRequest } from "../chat/errors.ts";
import type { ContentPart } from "../chat/request.ts";

/** Any other file is judged by its content: Windows calls a CSV file "application/vnd.ms-excel". */
const NO_TEXT_TYPE = /^(image(?!\/svg)|audio|video)\b|^application\/pdf/i;

/** `ai` 7 leaves some files in the tagged form of its own specification. */
type File = { data: LanguageModelV3DataContent | SharedV4FileData; mediaType: string };

function tagged(data: File["data"]): SharedV4FileData {
  if (typeof data === "string" || ArrayBuffer.isView(data)) return { type: "data", data };
  return "type" in data ? data : { type: "url", url: data };
}

export function textOfFile({ data, mediaType }: File): string | undefined {
  const file = tagged(data);
  if (file.type === "text") return file.text;
  if (file.type !== "data" || NO_TEXT_TYPE.test(mediaType)) return undefined;
  const text = decoded(file.data, mediaType);
  return text?.includes("\0") ? undefined : text;
}

export function fromFile({ data: given, mediaType }: File, takesImages: boolean): ContentPart {
  const file = tagged(given);
  const text = textOfFile({ data: file, mediaType });
  if (text !== undefined) return { type: "text", text };
  if (file.type === "data" && mediaType.startsWith("image") && takesImages) {
    const { data } = file;
    const base64 =
      typeof data === "string" ? data : btoa(Array.from(data, (byte) => String.fromCharCode(byte)).join(""));
    return { type: "image_url", image_url: { url: `data:${mediaType};base64,${base64}` } };
  }
  throw invalidRequest(
    "/messages",
    `This model cannot read a file of type ${mediaType} here. Send its text instead.`,
  );
}

function decoded(data: string | Uint8Array, mediaType: string): string | undefined {
  const bytes = typeof data === "string" ? Uint8Array.from(atob(data), (byte) => byte.charCodeAt(0)) : data;
  const charset = /charset="?([\w-]+)/i.exec(mediaType)?.[1] ?? "utf-8";
  try {
    return new TextDecoder(charset, { fatal: true }).decode(bytes);
  } catch {
    if (!mediaType.startsWith("text")) return undefined;
    const message = `A file of type ${mediaType} is not ${charset} text. Name its encoding, as in "text/csv; charset=windows-1252".`;
    throw invalidRequest("/messages", message);
  }
}
