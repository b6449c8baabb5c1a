/** Ways in which hosts depart from Chat Completions, each as the change to a request that meets it. */

import { count, fields, items, type JsonObject, someObject, text } from "../../../util/json.js";
import { digest } from "../../../util/lookup/hash.js";
import type { FitContext, Host } from "../../host.js";
import { cannotCarry } from "../../neutral/codec.js";
import { DroppedSettings, patchFor, UNCHANGED, without } from "../../neutral/fit-settings.js";

/** Returns the members that change, where `undefined` removes one. */
type Quirk = (request: JsonObject, context: FitContext & { readonly dropped: DroppedSettings }) => JsonObject;

export const fitting =
  (...quirks: readonly Quirk[]): NonNullable<Host["fit"]> =>
  (request, context) => {
    if (!Array.isArray(request.messages)) return UNCHANGED;
    const dropped = new DroppedSettings();
    const fitted = { ...request };
    for (const quirk of quirks) Object.assign(fitted, quirk(fitted, { ...context, dropped }));
    return { patch: patchFor(request, fitted), dropped: dropped.names };
  };

/** `change` returns the same message where it has nothing to do, so that such a history keeps its bytes. */
function eachMessage(request: JsonObject, change: (message: JsonObject) => JsonObject): JsonObject {
  const history = items(request.messages).map(fields);
  const messages = history.map(change);
  return messages.every((message, index) => message === history[index]) ? {} : { messages };
}

export const dropping =
  (...names: readonly string[]): Quirk =>
  (request, { dropped }) =>
    Object.fromEntries(names.map((name) => [name, dropped.keepIf(false, name, request[name])]));

export const renaming =
  (theirs: string, ours: string): Quirk =>
  (request) =>
    request[theirs] == null ? {} : { [theirs]: undefined, [ours]: request[theirs] };

export const capAsMaxTokens = renaming("max_completion_tokens", "max_tokens");

const dropOpenAiHints = dropping(
  ...["metadata", "prompt_cache_key", "prompt_cache_options", "prompt_cache_retention"],
  ...["safety_identifier", "store", "verbosity"],
);

export const commonPartOnly: Quirk = (request, context) => ({
  ...dropOpenAiHints(request, context),
  ...eachMessage(request, (message) => (message.role === "developer" ? { ...message, role: "system" } : message)),
});

/** What other hosts and their SDKs leave in an answer, which then comes back in the history. */
const MESSAGE_EXTRAS = ["annotations", "cache_control", "parsed", "reasoning_content", "reasoning_details", "refusal"];

export const plainMessages: Quirk = (request) =>
  eachMessage(request, (message) =>
    MESSAGE_EXTRAS.some((name) => name in message)
      ? { ...without(message, MESSAGE_EXTRAS), content: message.content ?? message.refusal ?? null }
      : message,
  );

export const oneChoiceOnly: Quirk = ({ n, logprobs }) =>
  count(n) > 1 || logprobs ? cannotCarry("several choices or logprobs, which this host refuses,") : {};

const GROK_REASONS = /^grok-(?:[4-9]|3-mini|code)(?!.*non-reasoning)/;

export const whileGrokReasons: Quirk = (request, context) => {
  if (!GROK_REASONS.test(context.model)) return {};
  if ([request.stop ?? []].flat().length > 0) cannotCarry("a stop sequence, which this model refuses,");
  return dropping("frequency_penalty", "presence_penalty")(request, context);
};

/** A call that another model made, or whose reasoning is forgotten, is accepted with an empty text. */
export const reasoningWithCalls: Quirk = (request, { reasoningBefore }) =>
  eachMessage(request, (message) => {
    const [call] = items(message.tool_calls);
    if (!call || message.reasoning_content != null) return message;
    return { ...message, reasoning_content: reasoningBefore(text(fields(call).id) ?? "") ?? "" };
  });

const isNineCharacters = (id: unknown) => /^[a-zA-Z0-9]{9}$/.test(text(id) ?? "");
const shortId = (id: unknown) => (isNineCharacters(id) ? id : digest(String(id)).slice(-9));

export const nineCharacterIds: Quirk = (request) =>
  eachMessage(request, (message) => {
    const calls = items(message.tool_calls).map(fields);
    if (calls.some(({ id }) => !isNineCharacters(id)))
      return { ...message, tool_calls: calls.map((call) => ({ ...call, id: shortId(call.id) })) };
    const id = message.tool_call_id;
    return id == null || isNineCharacters(id) ? message : { ...message, tool_call_id: shortId(id) };
  });

export const noUserAfterTool: Quirk = (request) => {
  const history = items(request.messages).map(fields);
  const messages = history.flatMap((message, index) =>
    history[index - 1]?.role === "tool" && (message.role === "user" || message.role === "system")
      ? [{ role: "assistant", content: "Noted." }, message]
      : [message],
  );
  return messages.length === history.length ? {} : { messages };
};

/** Claude caches nothing unless it is asked to, whoever sells it. */
export const marksForClaude: Quirk = (request, { model }) => {
  const isConversation = items(request.messages).some((message) => fields(message).role === "assistant");
  if (!model.startsWith("anthropic/") || !isConversation) return {};
  const isMarked = someObject(request, ({ cache_control }) => cache_control != null);
  return isMarked ? {} : { cache_control: { type: "ephemeral" } };
};
