import { WebWorkerMLCEngineHandler } from "@mlc-ai/web-llm";
import { loadBundle } from "webconstrain";
import { attach } from "webconstrain/web-llm";

const handler = new WebWorkerMLCEngineHandler();
self.onmessage = (event) => handler.onmessage(event);
attach(handler.engine, loadBundle("/bundle"));
