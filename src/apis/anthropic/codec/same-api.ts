import { count, fields, items, type JsonObject, numberIn, text } from "../../../util/json.js";
import { cannotCarry, type Destination, type Fit } from "../../neutral/codec.js";
import { effortNamed } from "../../neutral/effort.js";
import { DroppedSettings, patchFor, patchWithin, UNCHANGED } from "../../neutral/fit-settings.js";
import { type ClaudeTraits, traitsOf } from "./models.js";
import { isThinking } from "./read-answer.js";
import { effortOf } from "./read-request.js";
import { thinkingFor } from "./thinking.js";

const blocksIn = (message: unknown) => items(fields(message).content);

const inToolLoop = ({ messages }: JsonObject) =>
  blocksIn(items(messages).at(-1)).some((block) => fields(block).type === "tool_result");

const forcesTool = ({ tool_choice }: JsonObject) => ["any", "tool"].includes(text(fields(tool_choice).type) ?? "");

export function appendTurns({ messages }: JsonObject, assistantText: string, userText: string): JsonObject {
  const turns = [
    { role: "assistant", content: assistantText },
    { role: "user", content: userText },
  ];
  // Text of whitespace alone would be refused.
  return { messages: [...items(messages), ...turns.filter(({ content }) => content.trim() !== "")] };
}

export function withoutSignatures(request: JsonObject): JsonObject | undefined {
  // With a budget, Claude refuses a tool loop that holds no thinking of its own, as after a turn from another API.
  const setting = fields(request.thinking).type === "enabled" && inToolLoop(request) ? { thinking: null } : undefined;
  const history = items(request.messages);
  const holdsThinking = (message: unknown) => blocksIn(message).some(isThinking);
  if (!history.some(holdsThinking)) return setting;
  const messages = history.flatMap((message) => {
    if (!holdsThinking(message)) return [message];
    const content = blocksIn(message).filter((block) => !isThinking(block));
    return content.length > 0 ? [{ ...fields(message), content }] : [];
  });
  return { ...setting, messages };
}

export function fitTo(request: JsonObject, to: Destination): Fit {
  const model = traitsOf(to.model);
  if (!model) return UNCHANGED;
  checkSupported(request, model);
  const dropped = new DroppedSettings();
  const maxTokens = dropped.cap(numberIn(request.max_tokens), model.maxOutput);
  const thinking = dropped.noteChange("thinking", request.thinking, fittedThinking(request, model, count(maxTokens)));
  const samples = model.sampling && (thinking === request.thinking || thinking === undefined);
  const temperature = dropped.keepIf(samples, "temperature", request.temperature);
  const config = fields(request.output_config);
  const patch = {
    ...patchFor(request, {
      max_tokens: maxTokens,
      temperature,
      top_p: dropped.keepIf(samples && temperature == null, "top_p", request.top_p),
      top_k: dropped.keepIf(samples, "top_k", request.top_k),
      // The patch merges into the old setting, whose budget must not survive.
      thinking: thinking && thinking !== request.thinking ? { budget_tokens: null, ...fields(thinking) } : thinking,
    }),
    ...patchWithin("output_config", config, { effort: dropped.effort(effortNamed(config.effort), model.efforts) }),
  };
  return { patch, dropped: dropped.names };
}

function checkSupported(request: JsonObject, model: ClaudeTraits): void {
  const messages = items(request.messages).map(fields);
  const last = messages.at(-1);
  // A turn that a server tool paused is sent back as it is, and is no prefill.
  const isPaused = blocksIn(last).some((block) => /_tool_use$|^compaction$/.test(text(fields(block).type) ?? ""));
  const refused =
    (!model.forcedTools && forcesTool(request) && "a forced tool choice") ||
    (!model.prefill && last?.role === "assistant" && !isPaused && "a prefill") ||
    (!model.systemTurns && messages.some(({ role }) => role === "system") && "a system turn");
  if (refused) cannotCarry(`${refused}, which this model refuses,`);
}

function fittedThinking(request: JsonObject, model: ClaudeTraits, maxTokens: number): unknown {
  const asked = fields(request.thinking);
  if (asked.type === "disabled") return model.mustThink ? undefined : request.thinking;
  if (asked.type !== "enabled" && asked.type !== "adaptive") return request.thinking;
  const outgrowsCap = maxTokens < count(request.max_tokens) && count(asked.budget_tokens) >= maxTokens;
  if (model.thinking.includes(asked.type) && !outgrowsCap) return request.thinking;
  const constraints = { maxTokens, forcesTool: forcesTool(request), inToolLoop: inToolLoop(request) };
  return thinkingFor(effortOf(asked) ?? "medium", model, constraints);
}
