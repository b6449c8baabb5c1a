import { fields, type JsonObject, text } from "../../../../util/json.js";
import type { DeclaredSchemas } from "../../../neutral/codec.js";
import { isStructured } from "../reading.js";
import { declaredIn, flatNameOf } from "./tools.js";

export function schemasIn(body: JsonObject): DeclaredSchemas {
  const { format } = fields(body.text);
  const named = declaredIn(body).filter(({ tool }) => text(tool.name));
  return {
    output: isStructured(format) ? fields(fields(format).schema) : undefined,
    tools: new Map(named.map((declared) => [flatNameOf(declared), fields(declared.tool.parameters)])),
  };
}
