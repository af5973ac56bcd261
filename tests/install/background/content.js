import { check } from "webconstrain";
import * as entry from "webconstrain/web-llm";

// Chromium refuses a whole extension if a content script has a character that it does not take for UTF-8.
document.title = `${check({ regex: /a/ }).ok} ${Object.keys(entry).includes("attach")}`;
