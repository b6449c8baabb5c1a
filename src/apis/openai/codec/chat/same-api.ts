import { fields, items, type JsonObject, numberIn } from "../../../../util/json.js";
import type { Destination, Fit } from "../../../neutral/codec.js";
import { effortNamed } from "../../../neutral/effort.js";
import { DroppedSettings, patchFor, without } from "../../../neutral/fit-settings.js";
import { fitCacheSettings } from "../cache-settings.js";
import { fitSettings, isReasoningModel, traitsOf } from "../models.js";
import { exchangeOf } from "../writing.js";
import { SIGNED_REASONING } from "./read-request.js";
import { capFieldOf, checkStops } from "./write-request.js";

export function appendTurns({ messages }: JsonObject, assistantText: string, userText: string): JsonObject {
  return { messages: [...items(messages), ...exchangeOf(assistantText, userText)] };
}

export function withoutSignatures({ messages }: JsonObject): JsonObject | undefined {
  const isSigned = (value: unknown) => SIGNED_REASONING.some((name) => fields(value)[name] != null);
  const unsigned = (value: unknown) => without(fields(value), SIGNED_REASONING);
  const history = items(messages).map(fields);
  if (!history.some((message) => isSigned(message) || items(message.tool_calls).some(isSigned))) return undefined;
  return {
    messages: history.map((message) => ({
      ...unsigned(message),
      ...(Array.isArray(message.tool_calls) && { tool_calls: message.tool_calls.map(unsigned) }),
    })),
  };
}

export function fitTo(request: JsonObject, to: Destination): Fit {
  const dropped = new DroppedSettings();
  checkStops([request.stop ?? []].flat(), to);
  const asked = {
    maxTokens: numberIn(request.max_completion_tokens ?? request.max_tokens),
    effort: effortNamed(request.reasoning_effort),
    temperature: numberIn(request.temperature),
    topP: numberIn(request.top_p),
  };
  const settings = fitSettings(asked, to.model, dropped);
  // The cap keeps the caller's name for it wherever that is understood.
  const mustRename = isReasoningModel(to.model) || (to.compatible && !traitsOf(to.model));
  const callersField = request.max_completion_tokens == null ? "max_tokens" : "max_completion_tokens";
  const patch = patchFor(request, {
    ...(traitsOf(to.model) && fitCacheSettings(request, "messages", to.model, dropped)),
    verbosity: dropped.keepIf(traitsOf(to.model)?.efforts.length !== 0, "verbosity", request.verbosity),
    max_tokens: undefined,
    max_completion_tokens: undefined,
    [mustRename ? capFieldOf(to) : callersField]: settings.maxTokens,
    ...(asked.effort && { reasoning_effort: settings.effort }),
    temperature: settings.temperature,
    top_p: settings.topP,
    frequency_penalty: dropped.keepIf(settings.samples, "frequency_penalty", request.frequency_penalty),
    presence_penalty: dropped.keepIf(settings.samples, "presence_penalty", request.presence_penalty),
  });
  return { patch, dropped: dropped.names };
}
