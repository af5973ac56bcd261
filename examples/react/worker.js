import * as transformers from "@huggingface/transformers";
import { createEngine, exposeEngine } from "webconstrain/transformers";

const MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct";

exposeEngine((progress_callback) =>
  createEngine(transformers, transformers.pipeline("text-generation", MODEL, { progress_callback })),
);
