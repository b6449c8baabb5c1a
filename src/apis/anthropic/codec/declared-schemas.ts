import { fields, items, type JsonObject } from "../../../util/json.js";
import type { DeclaredSchemas } from "../../neutral/codec.js";
import { currentTools } from "./system-turns.js";

export function schemasIn(body: JsonObject): DeclaredSchemas {
  const format = fields(body.output_config).format ?? body.output_format;
  const tools = currentTools(items(body.tools), items(body.messages).map(fields)).map(fields);
  return {
    output: format == null ? undefined : fields(fields(format).schema),
    tools: new Map(tools.map(({ name, input_schema }) => [name, fields(input_schema)])),
  };
}
