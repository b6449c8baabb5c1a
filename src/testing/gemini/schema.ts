import * as v from "valibot";
import { base64, between, integer, isRecord, jsonObject, unchecked } from "../validation.js";

/** A protobuf message in JSON: unknown names are refused, `snake_case` is as good as `camelCase`, null is unset. */
export function proto<const Entries extends v.ObjectEntries>(entries: Entries) {
  return v.pipe(v.unknown(), v.transform(normalized), v.strictObject(entries));
}

function normalized(input: unknown): unknown {
  if (!isRecord(input)) return input;
  const fields: Record<string, unknown> = {};
  for (const [key, value] of Object.entries(input)) {
    if (value !== null) fields[key.replace(/_([a-z])/g, (_, letter: string) => letter.toUpperCase())] = value;
  }
  return fields;
}

/** A repeated field, which also takes one value with no array around it. */
export function repeated<Item extends v.GenericSchema>(item: Item) {
  const wrap = (input: unknown): unknown => (Array.isArray(input) ? input : [input]);
  return v.pipe(v.unknown(), v.transform(wrap), v.array(item));
}

const enumOf = (...names: string[]) => v.pipe(v.string(), v.toUpperCase(), v.picklist(names));
const name = v.pipe(v.string(), v.nonEmpty("Name cannot be empty."));

const DATA_FIELDS = [
  "text",
  "inlineData",
  "fileData",
  "functionCall",
  "functionResponse",
  "executableCode",
  "codeExecutionResult",
  "toolCall",
  "toolResponse",
] as const;

const part = v.pipe(
  proto({
    ...unchecked(...DATA_FIELDS),
    text: v.optional(v.string()),
    inlineData: v.optional(proto({ mimeType: v.string(), data: base64, ...unchecked("displayName") })),
    fileData: v.optional(proto({ fileUri: v.string(), ...unchecked("mimeType", "displayName") })),
    functionCall: v.optional(proto({ name, args: v.optional(jsonObject), id: v.optional(v.string()) })),
    functionResponse: v.optional(
      proto({ name, response: v.optional(jsonObject), ...unchecked("id", "parts", "scheduling", "willContinue") }),
    ),
    thought: v.optional(v.boolean()),
    thoughtSignature: v.optional(v.string()),
    ...unchecked("audioTranscription", "mediaProcessing", "mediaResolution", "partMetadata", "speechMetadata"),
    ...unchecked("audioMetadata", "documentMetadata", "imageMetadata", "spreadsheetMetadata", "videoMetadata"),
  }),
  v.check((fields) => {
    const count = DATA_FIELDS.filter((field) => field in fields).length;
    return count === 1 || (count === 0 && "thoughtSignature" in fields);
  }, "required oneof field 'data' must have one initialized field"),
);

const parts = v.pipe(repeated(part), v.nonEmpty("contents.parts must not be empty."));
const role = v.pipe(
  v.string(),
  v.toLowerCase(),
  v.picklist(["user", "model", "function", ""], "Please use a valid role: user, model."),
);

export const anyContent = proto({ parts, role: v.optional(v.string()) });
const turn = proto({ parts, role: v.optional(role) });

/** Google's subset of OpenAPI. Whole JSON Schema goes in the fields whose names end in `JsonSchema`. */
const openApiSchema: v.GenericSchema = v.lazy(() => openApiNode);
const openApiNode = proto({
  type: v.optional(enumOf("TYPE_UNSPECIFIED", "STRING", "NUMBER", "INTEGER", "BOOLEAN", "ARRAY", "OBJECT", "NULL")),
  properties: v.optional(v.record(v.string(), openApiSchema)),
  items: v.optional(openApiSchema),
  anyOf: v.optional(v.array(openApiSchema)),
  enum: v.optional(v.array(v.string())),
  ...unchecked("default", "description", "example", "format", "nullable", "pattern", "propertyOrdering", "required"),
  ...unchecked("maxItems", "maxLength", "maxProperties", "maximum", "minItems", "minLength", "minProperties"),
  ...unchecked("minimum", "title", "oneOf", "allOf"),
});

const functionDeclaration = proto({
  name: v.pipe(v.string(), v.regex(/^[a-zA-Z_][\w.:-]{0,127}$/, "Invalid function name.")),
  description: v.optional(v.string()),
  parameters: v.optional(openApiSchema),
  response: v.optional(openApiSchema),
  ...unchecked("behavior", "parametersJsonSchema", "responseJsonSchema"),
});

const tool = proto({
  functionDeclarations: v.optional(repeated(functionDeclaration)),
  ...unchecked("codeExecution", "computerUse", "enterpriseWebSearch", "exaAiSearch", "fileSearch", "googleMaps"),
  ...unchecked("googleSearch", "googleSearchRetrieval", "mcpServers", "parallelAiSearch", "retrieval", "urlContext"),
});

const functionCallingConfig = proto({
  mode: v.optional(enumOf("MODE_UNSPECIFIED", "AUTO", "ANY", "NONE", "VALIDATED")),
  allowedFunctionNames: v.optional(repeated(v.string())),
  ...unchecked("streamFunctionCallArguments"),
});

const generationConfig = proto({
  temperature: v.optional(between(0, 2)),
  topP: v.optional(between(0, 1)),
  maxOutputTokens: v.optional(integer(1)),
  stopSequences: v.optional(repeated(v.string())),
  responseMimeType: v.optional(v.string()),
  responseSchema: v.optional(openApiSchema),
  thinkingConfig: v.optional(proto(unchecked("includeThoughts", "thinkingBudget", "thinkingLevel"))),
  ...unchecked("audioTimestamp", "audioTranscriptionConfig", "candidateCount", "enableAffectiveDialog", "imageConfig"),
  ...unchecked("enableEnhancedCivicAnswers", "frequencyPenalty", "logprobs", "mediaResolution", "presencePenalty"),
  ...unchecked("responseFormat", "responseJsonSchema", "responseLogprobs", "responseModalities", "routingConfig"),
  ...unchecked("modelSelectionConfig", "seed", "speechConfig", "topK", "translationConfig"),
});

export const generateSchema = proto({
  contents: v.pipe(repeated(turn), v.nonEmpty("contents is not specified")),
  systemInstruction: v.optional(anyContent),
  tools: v.optional(repeated(tool)),
  toolConfig: v.optional(
    proto({
      functionCallingConfig: v.optional(functionCallingConfig),
      ...unchecked("includeServerSideToolInvocations", "retrievalConfig"),
    }),
  ),
  generationConfig: v.optional(generationConfig),
  ...unchecked("cacheControl", "cachedContent", "continuationToken", "labels", "model", "safetySettings"),
  ...unchecked("serviceTier", "store"),
});

export type GenerateRequest = v.InferOutput<typeof generateSchema>;
export type Part = v.InferOutput<typeof part>;
