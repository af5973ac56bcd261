/** Renders a Jinja chat template. */

import { Template } from "@huggingface/jinja";

export function renderTemplate(source: string, variables: Record<string, unknown>): string {
  return new Template(source).render(variables);
}
