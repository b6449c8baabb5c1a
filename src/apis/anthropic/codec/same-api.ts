import { count, fields, items, type JsonObject, numberIn, text } from "../../../util/json.js";
import { cannotCarry, type Destination, type Fit } from "../../neutral/codec.js";
import { effortNamed } from "../../neutral/effort.js";
import { DroppedSettings, patchFor, patchWithin, UNCHANGED } from "../../neutral/fit-settings.js";
import { systemAsUserText } from "../../neutral/prompt.js";
import { type ClaudeTraits, traitsOf } from "./models.js";
import { isThinking } from "./read-answer.js";
import { effortOf } from "./read-request.js";
import { blocksOf, currentTools, isSystemTurn, isToolChange, latestEffort, withoutExpired } from "./system-turns.js";
import { thinkingFor } from "./thinking.js";

const blocksIn = (message: unknown) => items(fields(message).content);

const inToolLoop = ({ messages }: JsonObject) =>
  blocksIn(items(messages).findLast((message) => !isSystemTurn(fields(message)))).some(
    (block) => fields(block).type === "tool_result",
  );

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
  const messages = items(request.messages).map(fields);
  const maxTokens = dropped.cap(numberIn(request.max_tokens), model.maxOutput);
  const thinking = dropped.noteChange("thinking", request.thinking, fittedThinking(request, model, count(maxTokens)));
  const samples = model.sampling && (thinking === request.thinking || thinking === undefined);
  const temperature = dropped.keepIf(samples, "temperature", request.temperature);
  const config = fields(request.output_config);
  const effort = effortNamed((model.turnSettings ? undefined : latestEffort(messages)) ?? config.effort);
  const isCapped = model.thinksForHighEffort && fields(thinking).type === "disabled";
  const patch = {
    ...patchFor(request, {
      ...fittedTurns(request, messages, model, dropped),
      max_tokens: maxTokens,
      temperature,
      top_p: dropped.keepIf(samples && temperature == null, "top_p", request.top_p),
      top_k: dropped.keepIf(samples, "top_k", request.top_k),
      speed: dropped.keepIf(model.fastMode, "speed", request.speed),
      inference_geo: dropped.keepIf(model.inferenceGeo, "inference_geo", request.inference_geo),
      // The patch merges into the old setting, whose budget must not survive.
      thinking: thinking && thinking !== request.thinking ? { budget_tokens: null, ...fields(thinking) } : thinking,
      context_management: dropped.noteChange(
        "context_management",
        request.context_management,
        fittedEdits(request.context_management, model, thinking),
      ),
    }),
    ...patchWithin("output_config", config, {
      effort: dropped.effort(effort, isCapped ? model.efforts.slice(0, 3) : model.efforts),
      task_budget: dropped.keepIf(model.taskBudget, "task_budget", config.task_budget),
    }),
  };
  return { patch, dropped: dropped.names };
}

/** System turns keep their places, as the user's text where the model has none, so that the prompt only ever grows. */
function fittedTurns(
  request: JsonObject,
  messages: JsonObject[],
  model: ClaudeTraits,
  dropped: DroppedSettings,
): JsonObject {
  if (model.turnSettings || !messages.some(isSystemTurn)) return {};
  if (!model.systemTurns) dropped.add("system.role");
  const asUserText = (block: JsonObject) => ({ ...block, text: systemAsUserText(text(block.text) ?? "") });
  const fitted = withoutExpired(messages).flatMap((message) => {
    if (!isSystemTurn(message)) return [message];
    const content = blocksOf(message.content).filter((block) => !isToolChange(block));
    if (content.length === 0) return [];
    return [model.systemTurns ? { role: "system", content } : { role: "user", content: content.map(asUserText) }];
  });
  const tools = currentTools(items(request.tools), messages);
  return { messages: fitted, tools: tools.length > 0 ? tools : undefined };
}

/** Thinking can be cleared only while it is on. */
function fittedEdits(setting: unknown, model: ClaudeTraits, thinking: unknown): unknown {
  const thinks = model.mustThink || (fields(thinking).type ?? "disabled") !== "disabled";
  const asked = items(fields(setting).edits);
  const edits = asked.filter((edit) => {
    const kind = text(fields(edit).type) ?? "";
    return kind.startsWith("clear_thinking") ? thinks : model.compaction || !kind.startsWith("compact");
  });
  if (edits.length === asked.length) return setting;
  return edits.length > 0 ? { edits } : undefined;
}

function checkSupported(request: JsonObject, model: ClaudeTraits): void {
  const messages = items(request.messages).map(fields);
  const last = messages.at(-1);
  // A turn that a server tool paused is sent back as it is, and is no prefill.
  const isPaused = blocksIn(last).some((block) => /_tool_use$|^compaction$/.test(text(fields(block).type) ?? ""));
  const refused =
    (!model.forcedTools && forcesTool(request) && "a forced tool choice") ||
    (!model.prefill && last?.role === "assistant" && !isPaused && "a prefill") ||
    (!model.compaction && request.compaction != null && "a request for compaction");
  // Where a prompt may be processed is a promise, and no hint.
  if (!model.inferenceGeo && (request.inference_geo ?? "global") !== "global")
    cannotCarry("inference_geo, which this model refuses,", "inference_geo");
  if (refused) cannotCarry(`${refused}, which this model refuses,`);
}

function fittedThinking(request: JsonObject, model: ClaudeTraits, maxTokens: number): unknown {
  const asked = fields(request.thinking);
  if (asked.type === "disabled") return model.mustThink ? undefined : request.thinking;
  if (asked.type === "between_tools") return model.thinksBetweenTools ? request.thinking : undefined;
  if (asked.type !== "enabled" && asked.type !== "adaptive") return request.thinking;
  const outgrowsCap = maxTokens < count(request.max_tokens) && count(asked.budget_tokens) >= maxTokens;
  if (model.thinking.includes(asked.type) && !outgrowsCap) return request.thinking;
  const constraints = { maxTokens, forcesTool: forcesTool(request), inToolLoop: inToolLoop(request) };
  return thinkingFor(effortOf(asked) ?? "medium", model, constraints);
}
