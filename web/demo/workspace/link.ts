/** The work that is on screen as an address's fragment: JSON, deflated, in URL-safe base64. */

import { strFromU8, strToU8, unzlibSync, zlibSync } from "fflate";
import { onScreen, sanitize, type Work } from "./work.ts";

export function toFragment(work: Work): string {
  const packed = zlibSync(strToU8(JSON.stringify(onScreen(work))));
  return `#${btoa(strFromU8(packed, true)).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "")}`;
}

/** Throws if the fragment is damaged. */
export function fromFragment(fragment: string): Work {
  const binary = atob(fragment.slice(1).replaceAll("-", "+").replaceAll("_", "/"));
  return sanitize(JSON.parse(strFromU8(unzlibSync(strToU8(binary, true)))));
}
