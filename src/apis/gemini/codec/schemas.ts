import { type JsonObject, someObject } from "../../../util/json.js";
import { changedItems, changedMember, without } from "../../neutral/fit-settings.js";
import { mapSchema } from "../../neutral/json-schema.js";
import { traitsOf } from "./models.js";
import { spelling } from "./proto.js";

/** Gemini has `enum`, but no `const`. */
export const withoutConst = (schema: JsonObject): JsonObject =>
  someObject(schema, (node) => "const" in node)
    ? mapSchema(schema, (node) => ("const" in node ? { ...without(node, ["const"]), enum: [node.const] } : node))
    : schema;

const fitMember = (holder: JsonObject, name: string) => changedMember(holder, spelling(holder, name), withoutConst);

export function fitSchemas(request: JsonObject, model: string): JsonObject {
  if (!traitsOf(model)) return request;
  const tools = changedItems(request.tools, (tool) => {
    const name = spelling(tool, "functionDeclarations");
    const declarations = changedItems(tool[name], (declared) => fitMember(declared, "parametersJsonSchema"));
    return declarations === tool[name] ? tool : { ...tool, [name]: declarations };
  });
  const fitted = changedMember(request, spelling(request, "generationConfig"), (config) =>
    fitMember(config, "responseJsonSchema"),
  );
  return tools === request.tools ? fitted : { ...fitted, tools };
}
