import type { JsonObject } from "../../../util/json.js";
import type { DeclaredSchemas } from "../../neutral/codec.js";
import { message, repeated } from "./proto.js";
import { schemaOf } from "./read-request.js";

export function schemasIn(body: JsonObject): DeclaredSchemas {
  const { generationConfig, tools } = message(body);
  const { responseMimeType, responseJsonSchema, responseSchema } = message(generationConfig);
  const functions = repeated(tools).flatMap((tool) => repeated(message(tool).functionDeclarations).map(message));
  return {
    output: responseMimeType === "application/json" ? (schemaOf(responseJsonSchema, responseSchema) ?? {}) : undefined,
    hasUnnamedTools: repeated(tools).some((tool) => message(tool).computerUse != null),
    tools: new Map(
      functions.map(({ name, parametersJsonSchema, parameters }) => [
        name,
        schemaOf(parametersJsonSchema, parameters) ?? {},
      ]),
    ),
  };
}
