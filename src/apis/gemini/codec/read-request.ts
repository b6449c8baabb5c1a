import { isObject, type JsonObject, text } from "../../../util/json.js";
import { cannotCarry } from "../../neutral/codec.js";
import { type Effort, effortOfBudget, readEffort } from "../../neutral/effort.js";
import { everyNode, mapSchema } from "../../neutral/json-schema.js";
import type { JsonOutput, Prompt, Tool } from "../../neutral/prompt.js";
import { PromptBuilder } from "../../neutral/prompt-builder.js";
import { asObject, asString, optionalNumber, optionalStrings, type Shape, unknownKind } from "../../neutral/shape.js";
import { toolOf } from "../../neutral/tools.js";
import { inPropertyOrder, jsonSchemaOf, normalised, repeated } from "./proto.js";
import { readContents, readSystem } from "./read-contents.js";

const SHAPES = {
  "the request": {
    known: ["model", "contents", "systemInstruction", "tools", "toolConfig", "generationConfig"],
    hints: ["labels", "safetySettings", "serviceTier", "store"],
    defaults: { safetySettings: [], store: false },
  },
  generationConfig: {
    known: [
      ...["maxOutputTokens", "stopSequences", "temperature", "topP", "thinkingConfig"],
      ...["responseMimeType", "responseSchema", "responseJsonSchema"],
    ],
    hints: ["frequencyPenalty", "presencePenalty", "mediaResolution", "seed", "topK"],
    defaults: { candidateCount: 1, responseLogprobs: false, responseModalities: ["TEXT"] },
  },
  thinkingConfig: {
    known: ["thinkingBudget", "thinkingLevel"],
    hints: ["includeThoughts"],
    defaults: { includeThoughts: false },
  },
  "a tool": { known: ["functionDeclarations", "googleSearch"] },
  googleSearch: { known: ["excludeDomains"] },
  "a function": {
    known: ["name", "description", "parameters", "parametersJsonSchema"],
    hints: ["response", "responseJsonSchema"],
    defaults: { behavior: "BLOCKING" },
  },
  toolConfig: {
    known: ["functionCallingConfig"],
    hints: ["includeServerSideToolInvocations"],
    defaults: { includeServerSideToolInvocations: false },
  },
  functionCallingConfig: { known: ["mode", "allowedFunctionNames"], hints: ["streamFunctionCallArguments"] },
} satisfies Record<string, Shape>;

export function readRequest(body: JsonObject): Prompt {
  const prompt = new PromptBuilder();
  const read = (value: unknown, place: keyof typeof SHAPES) =>
    prompt.read(normalised(value ?? {}), place, SHAPES[place]);
  const request = read(body, "the request");
  readSystem(request.systemInstruction, prompt);
  readContents(request.contents, prompt);

  const config = read(request.generationConfig, "generationConfig");
  const calling = read(read(request.toolConfig, "toolConfig").functionCallingConfig, "functionCallingConfig");
  const groups = repeated(request.tools).map((tool) => read(tool, "a tool"));
  const search = groups.find(({ googleSearch }) => googleSearch)?.googleSearch;
  const tools = groups
    .flatMap(({ functionDeclarations }) => repeated(functionDeclarations))
    .map((value) => read(value, "a function"))
    .map((declared) => toolOf(declared, schemaOf(declared.parametersJsonSchema, declared.parameters)));
  return prompt.build({
    ...toolUseOf(tools, calling),
    search: search
      ? { blockedDomains: optionalStrings(read(search, "googleSearch").excludeDomains, "excludeDomains") }
      : undefined,
    parallelCalls: true,
    output: outputOf(config),
    stop: repeated(config.stopSequences).map((stop) => asString(stop, "stop sequence")),
    maxTokens: optionalNumber(config.maxOutputTokens, "maxOutputTokens"),
    effort: effortOf(read(config.thinkingConfig, "thinkingConfig")),
    temperature: optionalNumber(config.temperature, "temperature"),
    topP: optionalNumber(config.topP, "topP"),
  });
}

export function schemaOf(jsonSchema: unknown, openApi: unknown): JsonObject | undefined {
  // Gemini takes its own dialect, with types in capitals, in the field for JSON Schema too.
  const isPlain = ({ type, nullable }: JsonObject) =>
    !/[A-Z]/.test(JSON.stringify(type ?? "")) && nullable === undefined;
  if (isObject(jsonSchema))
    return everyNode(jsonSchema, isPlain) ? mapSchema(jsonSchema, inPropertyOrder) : jsonSchemaOf(jsonSchema);
  return openApi === undefined ? undefined : jsonSchemaOf(asObject(openApi, "schema"));
}

function toolUseOf(declared: Tool[], calling: JsonObject): Pick<Prompt, "tools" | "toolChoice"> {
  const allowed = new Set(repeated(calling.allowedFunctionNames));
  const tools = declared.filter(({ name }) => allowed.size === 0 || allowed.has(name));
  const mode = text(calling.mode)?.toUpperCase() ?? "AUTO";
  switch (mode) {
    case "AUTO":
    case "MODE_UNSPECIFIED":
      return { tools, toolChoice: "auto" };
    case "VALIDATED":
      return { tools: tools.map((tool) => ({ ...tool, strict: true })), toolChoice: "auto" };
    case "NONE":
      return { tools, toolChoice: "none" };
    case "ANY":
      if (allowed.size !== 1) return { tools, toolChoice: "required" };
      return { tools: declared, toolChoice: { name: asString([...allowed][0], "allowedFunctionNames") } };
    default:
      return unknownKind("a function calling mode", mode);
  }
}

function outputOf({
  responseMimeType = "text/plain",
  responseJsonSchema,
  responseSchema,
}: JsonObject): JsonOutput | undefined {
  const schema = schemaOf(responseJsonSchema, responseSchema);
  if (responseMimeType === "application/json") return { schema, strict: schema !== undefined };
  return responseMimeType === "text/plain" && !schema ? undefined : cannotCarry("this responseMimeType");
}

/** A budget of -1 leaves it to the model, as no setting does. */
export function effortOf({ thinkingLevel, thinkingBudget }: JsonObject): Effort | undefined {
  const level = text(thinkingLevel)?.toLowerCase();
  if (level && level !== "thinking_level_unspecified") return readEffort(level, "thinkingLevel");
  const budget = optionalNumber(thinkingBudget, "thinkingBudget") ?? -1;
  return budget < 0 ? undefined : effortOfBudget(budget);
}
