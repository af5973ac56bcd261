import { WebWorkerMLCEngineHandler } from "@mlc-ai/web-llm";
import { attach } from "webconstrain/web-llm";

const handler = new WebWorkerMLCEngineHandler();
self.onmessage = (event) => handler.onmessage(event);
attach(handler.engine);
