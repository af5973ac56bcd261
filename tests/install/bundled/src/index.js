import { ask } from "./ask.js";

ask().then((text) => document.body.append(text));
