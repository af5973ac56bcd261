export { createLogitsMasker, type Logits, type LogitsMasker } from "./logits-masker";
