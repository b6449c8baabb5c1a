import { fields, items, type JsonObject } from "../../../../util/json.js";
import type { DeclaredSchemas } from "../../../neutral/codec.js";
import { isStructured } from "../reading.js";

export function schemasIn({ response_format: format, tools }: JsonObject): DeclaredSchemas {
  const declared = items(tools).map((tool) => fields(fields(tool).function ?? fields(tool).custom));
  return {
    output: isStructured(format) ? fields(fields(fields(format).json_schema).schema) : undefined,
    tools: new Map(declared.map(({ name, parameters }) => [name, fields(parameters)])),
  };
}
