import * as core from "webconstrain";
import "webconstrain/gpu";
import "webconstrain/transformers";
import "webconstrain/web-llm";
import "webconstrain/xgrammar";
import { job } from "./job.js";

console.log(await job(core, process.argv[2]));
