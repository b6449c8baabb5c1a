import { fields, type JsonObject, numberIn, text } from "../../../../util/json.js";
import type { Destination, Fit } from "../../../neutral/codec.js";
import { effortNamed } from "../../../neutral/effort.js";
import { DroppedSettings, patchFor, patchWithin, UNCHANGED, without } from "../../../neutral/fit-settings.js";
import { fitCacheSettings } from "../cache-settings.js";
import { fitSettings, has, isReasoningModel, traitsOf } from "../models.js";
import { exchangeOf } from "../writing.js";
import { isReference, selfContained } from "./own-items.js";
import { inputOf, isReasoning } from "./read-request.js";
import { addsTools, declaredIn, TOOL_SEARCH } from "./tools.js";

export function appendTurns(request: JsonObject, assistantText: string, userText: string): JsonObject {
  return { input: [...inputOf(request), ...exchangeOf(assistantText, userText)] };
}

/** An id ties a message or a call to the reasoning before it, and is refused without that reasoning. */
export function withoutSignatures(request: JsonObject): JsonObject | undefined {
  const history = inputOf(request).flatMap(selfContained);
  const rest = history.filter((item) => !isReasoning(item));
  // A reference is nothing but its id, so its reasoning has to stay.
  if (rest.length === history.length || rest.some(isReference)) return undefined;
  const isOutput = (item: JsonObject) => text(item.type)?.endsWith("_call") || item.role === "assistant";
  return { input: rest.map((item) => (isOutput(item) ? without(item, ["id"]) : item)) };
}

export function outgrows(request: JsonObject, model: string): boolean {
  if (!traitsOf(model)) return false;
  const input = inputOf(request);
  const declared = declaredIn(request);
  const loadsTools =
    input.some(addsTools) || declared.some(({ tool, namespace }) => namespace || tool.type === TOOL_SEARCH);
  return (
    (loadsTools && !has(model, "toolLoading")) ||
    (declared.some(({ tool }) => tool.type === "custom") && !has(model, "customTools")) ||
    (input.some(({ type }) => type === "configuration_update") && !has(model, "configurationUpdates"))
  );
}

export function fitTo(request: JsonObject, to: Destination): Fit {
  if (!traitsOf(to.model)) return UNCHANGED;
  const dropped = new DroppedSettings();
  const reasoning = fields(request.reasoning);
  const asked = {
    maxTokens: numberIn(request.max_output_tokens),
    effort: effortNamed(reasoning.effort),
    temperature: numberIn(request.temperature),
    topP: numberIn(request.top_p),
  };
  const { maxTokens, effort, temperature, topP } = fitSettings(asked, to.model, dropped);
  const patch = {
    ...patchFor(request, {
      max_output_tokens: maxTokens,
      temperature,
      top_p: topP,
      ...fitCacheSettings(request, "input", to.model, dropped),
    }),
    ...(isReasoningModel(to.model)
      ? patchWithin("reasoning", reasoning, {
          effort,
          context: dropped.keepIf(has(to.model, "reasoningContext"), "context", reasoning.context),
          mode: dropped.keepIf(has(to.model, "reasoningMode"), "mode", reasoning.mode),
        })
      : withoutReasoning(request, dropped)),
  };
  return { patch, dropped: dropped.names };
}

/** Removes the settings that only a reasoning model takes. */
function withoutReasoning(request: JsonObject, dropped: DroppedSettings): JsonObject {
  const isEncrypted = (name: unknown) => name === "reasoning.encrypted_content";
  const { include } = request;
  const format = fields(request.text);
  return {
    ...patchFor(request, { reasoning: dropped.keepIf(false, "reasoning", request.reasoning) }),
    ...patchWithin("text", format, { verbosity: dropped.keepIf(false, "verbosity", format.verbosity) }),
    ...(Array.isArray(include) &&
      include.some(isEncrypted) && { include: include.filter((name) => !isEncrypted(name)) }),
  };
}
