import { fields, type JsonObject, numberIn } from "../../../util/json.js";
import { cannotCarry, type Destination, type Fit } from "../../neutral/codec.js";
import { DroppedSettings, patchWithin, UNCHANGED, without } from "../../neutral/fit-settings.js";
import { mapValues } from "../../neutral/json-schema.js";
import { type GeminiTraits, thinkingConfigFor, traitsOf } from "./models.js";
import { message, repeated, SKIP_SIGNATURE, spelling } from "./proto.js";
import { effortOf } from "./read-request.js";

export function appendTurns({ contents }: JsonObject, assistantText: string, userText: string): JsonObject {
  const turn = (role: string, text: string) => ({ role, parts: [{ text }] });
  return { contents: [...repeated(contents), turn("model", assistantText), turn("user", userText)] };
}

const partsOf = (content: unknown) => repeated(fields(content).parts).map(message);

/** Gemini 3 also refuses the unsigned calls that an older model leaves. */
function needsResigning(parts: JsonObject[]): boolean {
  const firstCall = parts.find((part) => part.functionCall);
  if (firstCall && firstCall.thoughtSignature === undefined) return true;
  return parts.some(({ thoughtSignature = SKIP_SIGNATURE }) => thoughtSignature !== SKIP_SIGNATURE);
}

function unsigned(part: JsonObject): JsonObject[] {
  if (part.functionCall) return [{ ...part, thoughtSignature: SKIP_SIGNATURE }];
  const rest = without(part, ["thoughtSignature"]);
  return part.thought || part.text === "" || Object.keys(rest).length === 0 ? [] : [rest];
}

export function withoutSignatures({ contents }: JsonObject): JsonObject | undefined {
  const history = repeated(contents);
  if (!history.map(partsOf).some(needsResigning)) return undefined;
  return {
    contents: history.flatMap((content) => {
      const parts = partsOf(content).flatMap(unsigned);
      return parts.length > 0 ? [{ ...fields(content), parts }] : [];
    }),
  };
}

export function fitTo(request: JsonObject, to: Destination): Fit {
  const model = traitsOf(to.model);
  if (!model) return UNCHANGED;
  const dropped = new DroppedSettings();
  const configName = spelling(request, "generationConfig");
  const config = fields(request[configName]);
  const capName = spelling(config, "maxOutputTokens");
  const thinkingName = spelling(config, "thinkingConfig");
  const patch = patchWithin(configName, config, {
    [capName]: dropped.cap(numberIn(config[capName]), model.maxOutput) ?? config[capName],
    [thinkingName]: dropped.noteChange(
      "thinkingConfig",
      config[thinkingName],
      fitThinkingConfig(config[thinkingName], model, dropped),
    ),
  });
  const endsWithModel = fields(repeated(request.contents).at(-1)).role === "model" && !request.continuationToken;
  if (endsWithModel && !model.prefill) cannotCarry("a prefill, which this model refuses,");
  return { patch, dropped: dropped.names };
}

/** The `thinkingConfig` itself where the model takes it, and otherwise the patch that replaces it. */
function fitThinkingConfig(config: unknown, model: GeminiTraits, dropped: DroppedSettings): unknown {
  if (model.leastBudget === undefined) return undefined;
  const asked = message(config);
  const effort = effortOf(asked);
  const budget = numberIn(asked.thinkingBudget) ?? 0;
  if (budget > model.mostBudget) return { [spelling(fields(config), "thinkingBudget")]: model.mostBudget };
  const accepted =
    asked.thinkingLevel === undefined ? budget >= model.leastBudget : model.levels.some((level) => level === effort);
  if (effort === undefined || accepted) return config;
  const cleared = mapValues(fields(config), (value, name) => (name.startsWith("thinking") ? null : value));
  return { ...cleared, ...thinkingConfigFor(effort, model, dropped) };
}
