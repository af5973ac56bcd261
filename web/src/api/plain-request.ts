/** Converts the zod or arktype schemas in a request, since they cannot be sent to a worker. */

import { jsonSchemaOf } from "../chat/constraint.ts";
import type { ChatRequest } from "../chat/request.ts";

export function withPlainSchemas(request: ChatRequest): ChatRequest {
  const plain = { ...request };
  if (Array.isArray(plain.tools)) {
    plain.tools = plain.tools.map((tool, index) => {
      if (!tool?.function?.parameters) return tool;
      const parameters = jsonSchemaOf(tool.function.parameters, `/tools/${index}/function/parameters`);
      return { ...tool, function: { ...tool.function, parameters } };
    });
  }
  const format = plain.response_format;
  if (format?.schema)
    plain.response_format = { ...format, schema: jsonSchemaOf(format.schema, "") as object };
  else if (format?.json_schema?.schema) {
    const schema = jsonSchemaOf(format.json_schema.schema, "") as object;
    plain.response_format = { ...format, json_schema: { ...format.json_schema, schema } };
  }
  return plain;
}
