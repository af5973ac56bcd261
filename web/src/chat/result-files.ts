/** Takes images, sounds and other files out of a tool's result. As base64, one would fill the context window. */

import { unseen } from "./messages.ts";

/** Apps and agent loops often pass an MCP result through `JSON.stringify`. */
const MAY_HOLD_FILE = /^\s*[[{].*?"(?:data|blob|image_url)"\s*:/s;

/** A result with no file in it comes back as it is. */
export function withoutFiles(result: unknown): unknown {
  if (typeof result === "string" && !MAY_HOLD_FILE.test(result)) return result;
  let hasFile = false;
  const replace = (_key: string, part: unknown) => {
    const mediaType = mediaTypeOf(part);
    if (mediaType === undefined) return part;
    hasFile = true;
    return { type: "text", text: unseen(mediaType) };
  };
  try {
    const text = JSON.stringify(typeof result === "string" ? JSON.parse(result) : result, replace);
    return hasFile ? JSON.parse(text) : result;
  } catch {
    // It is plain text, or a value that is refused with the rest of its message.
    return result;
  }
}

/** Of a part that holds a file's bytes: in MCP's shape, or in the Anthropic or OpenAI shape that adapters give it. */
function mediaTypeOf(part: unknown): string | undefined {
  const { type, data, mimeType, mime_type, resource, source, image_url } = Object(part);
  if (type === "resource" && typeof resource?.blob === "string")
    return resource.mimeType ?? "application/octet-stream";
  if ((type === "image" || type === "audio") && typeof (data ?? source?.data) === "string")
    return mimeType ?? mime_type ?? source?.media_type;
  if (type !== "image_url" && type !== "input_image") return undefined;
  return /^data:([\w/+.-]+)/.exec(image_url?.url ?? image_url)?.[1];
}
