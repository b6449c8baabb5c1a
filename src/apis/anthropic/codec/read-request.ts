import { count, fields, type JsonObject, text } from "../../../util/json.js";
import type { HeaderMap } from "../../failure.js";
import { cannotCarry } from "../../neutral/codec.js";
import { type Effort, effortOfBudget, readEffort } from "../../neutral/effort.js";
import { without } from "../../neutral/fit-settings.js";
import type { Prompt, Tool, ToolChoice, WebSearch } from "../../neutral/prompt.js";
import { PromptBuilder } from "../../neutral/prompt-builder.js";
import { asList, asObject, asString, optionalNumber, optionalStrings, unknownKind } from "../../neutral/shape.js";
import { toolOf } from "../../neutral/tools.js";
import { readMessage, readSystem } from "./read-messages.js";
import { SHAPES } from "./shapes.js";
import { currentTools, latestEffort, withoutExpired } from "./system-turns.js";

/** These only shorten what the model is shown. */
const CONTEXT_EDIT = /^(clear_thinking|clear_tool_uses|compact)_\d+$/;

export function readRequest(body: JsonObject, headers: HeaderMap): Prompt {
  const prompt = new PromptBuilder();
  prompt.read(body, "the request", SHAPES.request);
  // A thread that is being created comes with its whole history. Any other is history that only Anthropic has.
  if (body.thread != null && fields(body.thread).type !== "create") cannotCarry("a stored thread");
  if (headers["anthropic-beta"]) prompt.drop("anthropic-beta");
  checkContextEdits(prompt.read(body.context_management ?? {}, "context_management", SHAPES.contextManagement));
  const messages = asList(body.messages, "messages").map((message) => asObject(message, "message"));
  readSystem(body.system, prompt);
  for (const message of withoutExpired(messages)) readMessage(message, prompt);
  prompt.markLatest(body);

  const choice = prompt.read(body.tool_choice ?? { type: "auto" }, "tool_choice", SHAPES.toolChoice);
  const config = prompt.read(body.output_config ?? {}, "output_config", SHAPES.outputConfig);
  const format = config.format ?? body.output_format;
  const schema = format == null ? undefined : asObject(prompt.read(format, "format", SHAPES.format).schema, "schema");
  const thinking = prompt.read(body.thinking ?? {}, "thinking", SHAPES.thinking);
  const effort = readEffort(latestEffort(messages) ?? config.effort, "effort");
  const { tools, search } = readTools(currentTools(asList(body.tools, "tools"), messages), prompt);
  const forcesSearch = search !== undefined && choice.name === "web_search";
  if (forcesSearch) prompt.drop("tool_choice");
  return prompt.build({
    tools: forcesSearch ? [] : tools,
    search,
    toolChoice: forcesSearch ? "auto" : toolChoiceOf(choice),
    parallelCalls: choice.disable_parallel_tool_use !== true,
    output: schema && { schema, strict: true },
    stop: asList(body.stop_sequences, "stop_sequences").map((stop) => asString(stop, "stop sequence")),
    maxTokens: optionalNumber(body.max_tokens, "max_tokens"),
    effort: thinking.type === "disabled" ? "none" : (effort ?? effortOf(thinking)),
    temperature: optionalNumber(body.temperature, "temperature"),
    topP: optionalNumber(body.top_p, "top_p"),
  });
}

function checkContextEdits({ edits }: JsonObject): void {
  for (const { type } of asList(edits, "context_management").map(fields)) {
    if (!CONTEXT_EDIT.test(text(type) ?? ""))
      cannotCarry("an unknown edit in context_management", "context_management");
  }
}

/** Deferred tools are all shown from the start, which leaves the provider's tool search nothing to find. */
function readTools(declared: readonly unknown[], prompt: PromptBuilder): Pick<Prompt, "tools" | "search"> {
  const tools: Tool[] = [];
  let search: WebSearch | undefined;
  for (const value of declared) {
    const kind = fields(value).type ?? "custom";
    if (kind === "custom") {
      const tool = prompt.read(value, "a tool", SHAPES.tool);
      tools.push(prompt.marked(toolOf(tool, tool.input_schema), tool));
    } else if (/^web_search_\d+$/.test(text(kind) ?? ""))
      search = searchOf(prompt.read(value, "web_search", SHAPES.webSearch));
    else if (text(kind)?.startsWith("tool_search_tool_")) prompt.drop("tool_search");
    else unknownKind("a tool", kind);
  }
  return { tools, search };
}

function searchOf({ allowed_domains, blocked_domains, user_location, max_uses }: JsonObject): WebSearch {
  return {
    allowedDomains: optionalStrings(allowed_domains, "allowed_domains"),
    blockedDomains: optionalStrings(blocked_domains, "blocked_domains"),
    location: user_location == null ? undefined : without(asObject(user_location, "user_location"), ["type"]),
    maxUses: optionalNumber(max_uses, "max_uses"),
  };
}

function toolChoiceOf({ type, name }: JsonObject): ToolChoice {
  if (type === "auto" || type === "none") return type;
  if (type === "any") return "required";
  return type === "tool" ? { name: asString(name, "tool_choice") } : cannotCarry("this tool_choice");
}

/** The effort that a `thinking` setting implies. */
export function effortOf({ type, budget_tokens }: JsonObject): Effort | undefined {
  if (type === undefined) return undefined;
  return type === "enabled" ? effortOfBudget(count(budget_tokens)) : "medium";
}
