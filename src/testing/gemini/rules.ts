import type { Issuer } from "../issuer.js";
import type { ReceivedRequest } from "../types.js";
import { duplicateIn, parse, reject, subschemasOf } from "../validation.js";
import { rejectFlaw } from "./errors.js";
import { type GenerateRequest, generateSchema, type Part } from "./schema.js";

/** What Google says to send for history that it did not write, as it is or as base64. */
const SKIP_SIGNATURES = ["skip_thought_signature_validator", "context_engineering_is_the_way_to_go"].flatMap(
  (value) => [value, btoa(value)],
);

/** NaN for any other name, so that no rule about versions applies to it. */
export const versionOf = (model: string): number => Number(/^gemini-(\d+(?:\.\d+)?)/.exec(model)?.[1]);

interface Turn {
  fromModel: boolean;
  parts: Part[];
}

export function validateGenerate(request: ReceivedRequest, issuer: Issuer): void {
  const body = parse(generateSchema, request.body, rejectFlaw);
  const { model = "" } = request;
  const version = versionOf(model);
  const turns = turnsOf(body);
  checkToolPairing(turns);
  checkSignatures(turns, issuer);
  if (version >= 3) checkCallsAreSigned(turns);
  const refusesPrefill = version >= 3.6 || model.startsWith("gemini-3.5-flash-lite");
  if (refusesPrefill && turns.at(-1)?.fromModel && !body.continuationToken) {
    reject("Requests ending with a model turn are not supported.");
  }
  checkTools(body, version);
  checkGenerationConfig(body, model, version);
}

function turnsOf({ contents }: GenerateRequest): Turn[] {
  const turns: Turn[] = [];
  for (const { role, parts } of contents) {
    const fromModel = role === "model";
    const previous = turns.at(-1);
    if (previous?.fromModel === fromModel) previous.parts.push(...parts);
    else turns.push({ fromModel, parts: [...parts] });
  }
  return turns;
}

const count = (turn: Turn | undefined, field: keyof Part) => turn?.parts.filter((part) => part[field]).length ?? 0;

function checkToolPairing(turns: Turn[]): void {
  for (const [index, turn] of turns.entries()) {
    if (count(turn, "functionCall") > 0 && (index === 0 || !turn.fromModel)) {
      reject(
        "Please ensure that function call turn comes immediately after a user turn or after a function response turn.",
      );
    }
    const calls = count(turns[index - 1], "functionCall");
    const responses = count(turn, "functionResponse");
    if (responses > 0 && calls === 0) {
      reject("Please ensure that function response turn comes immediately after a function call turn.");
    }
    if (responses !== calls) {
      reject(
        "Please ensure that the number of function response parts is equal to the number of function call parts of the function call turn.",
      );
    }
  }
}

function checkSignatures(turns: Turn[], issuer: Issuer): void {
  for (const { thoughtSignature: signature } of turns.flatMap((turn) => turn.parts)) {
    if (signature && !SKIP_SIGNATURES.includes(signature) && !issuer.issuedSignature("gemini", signature)) {
      reject("Corrupted thought signature.");
    }
  }
}

/** Only the tool loop under way is checked, and only the first call of each of its steps. */
function checkCallsAreSigned(turns: Turn[]): void {
  const lastQuestion = turns.findLastIndex((turn) => !turn.fromModel && count(turn, "functionResponse") === 0);
  for (const { parts } of turns.slice(lastQuestion + 1)) {
    const first = parts.find((part) => part.functionCall);
    if (first && !first.thoughtSignature) {
      reject(
        `Function call is missing a thought_signature in functionCall parts. Additional data, function call \`${first.functionCall?.name}\`.`,
      );
    }
  }
}

function checkTools({ tools = [], toolConfig, generationConfig }: GenerateRequest, version: number): void {
  const declarations = tools.flatMap((tool) => tool.functionDeclarations ?? []);
  const names = declarations.map(({ name }) => name);
  const twice = duplicateIn(names);
  if (twice) reject(`Duplicate function declaration found: ${twice}`);
  if (declarations.some((declaration) => declaration.parameters && declaration.parametersJsonSchema)) {
    reject("`parameters` and `parameters_json_schema` cannot both be set.");
  }
  const { mode, allowedFunctionNames: allowed = [] } = toolConfig?.functionCallingConfig ?? {};
  if (mode === "ANY" && names.length === 0) reject("Function calling config is set without function_declarations.");
  if (allowed.length > 0 && mode !== "ANY" && mode !== "VALIDATED") {
    reject("Please set allowed_function_names only when function calling mode is ANY.");
  }
  if (allowed.some((name) => !names.includes(name))) {
    reject("`allowed_function_names` should be a subset of the provided `function_declarations` names.");
  }
  if (version < 3 && names.length > 0 && tools.some((tool) => tool.googleSearch)) {
    reject("Tool use with function calling is unsupported");
  }
  if (version < 3 && names.length > 0 && mode !== "NONE" && generationConfig?.responseMimeType === "application/json") {
    reject("Function calling with a response mime type: 'application/json' is unsupported");
  }
}

function checkGenerationConfig(
  { generationConfig: config = {} }: GenerateRequest,
  model: string,
  version: number,
): void {
  if (config.responseSchema && (config.responseMimeType ?? "text/plain") === "text/plain") {
    reject("`response_schema` with a response mime type: 'text/plain' is unsupported");
  }
  const { thinkingBudget, thinkingLevel } = config.thinkingConfig ?? {};
  if ([...subschemasOf(config.responseJsonSchema)].some((node) => "const" in node)) {
    reject("Unknown name \"const\" at 'generation_config.response_json_schema': Cannot find field.");
  }
  const mostBudget = model.startsWith("gemini-2.5-pro") ? 32_768 : 24_576;
  if (version >= 2.5 && Number(thinkingBudget) > mostBudget) {
    reject(`The thinking budget ${thinkingBudget} is invalid. Please choose a value up to ${mostBudget}.`);
  }
  if (thinkingLevel === undefined) return;
  if (thinkingBudget !== undefined) reject("You can only set only one of thinking budget and thinking level.");
  if (version < 3) reject("Thinking level is not supported for this model.");
}
