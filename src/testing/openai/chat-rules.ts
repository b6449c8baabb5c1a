import type { ReceivedRequest } from "../types.js";
import { parse, reject } from "../validation.js";
import { type ChatRequest, chatSchema } from "./chat-schema.js";
import { checkVendorsRules } from "./compatible-rules.js";
import { rejectFlaw, rejectInvalid, rejectMissing } from "./errors.js";
import {
  checkJsonSchema,
  checkMentionsJson,
  checkTuning,
  gptVersionOf,
  isReasoningModel,
  rejectUnsupported,
} from "./shared-rules.js";

export function validateChat(request: ReceivedRequest): void {
  const model = request.model || rejectMissing("model");
  checkVendorsRules(model, request);
  const body = parse(chatSchema, request.body, rejectFlaw);
  if (body.stream_options && !body.stream) onlyAllowed("stream_options", "'stream' is enabled");
  checkMessages(body);
  checkTools(body);
  checkFormat(body);
  checkModel(model, body);
}

function onlyAllowed(param: string, condition: string): never {
  reject(`The '${param}' parameter is only allowed when ${condition}.`, { param });
}

function checkMessages({ messages }: ChatRequest): void {
  let unanswered: string[] = [];
  const requireAnswers = () => {
    if (unanswered.length === 0) return;
    reject(
      `An assistant message with 'tool_calls' must be followed by tool messages responding to each 'tool_call_id'. The following tool_call_ids did not have response messages: ${unanswered.join(", ")}`,
      { param: "messages" },
    );
  };
  for (const [index, message] of messages.entries()) {
    if (message.role === "tool") {
      if (!unanswered.includes(message.tool_call_id)) {
        reject(
          "Invalid parameter: messages with role 'tool' must be a response to a preceeding message with 'tool_calls'.",
          { param: `messages.[${index}].role` },
        );
      }
      unanswered.splice(unanswered.indexOf(message.tool_call_id), 1);
      continue;
    }
    requireAnswers();
    if (message.role !== "assistant") continue;
    if ((message.content ?? message.tool_calls ?? message.function_call ?? message.audio ?? message.refusal) == null) {
      rejectInvalid(`messages[${index}].content`, "expected a string, got null");
    }
    unanswered = message.tool_calls?.map((call) => call.id) ?? [];
  }
  requireAnswers();
}

function checkTools({ tools, tool_choice: choice, parallel_tool_calls }: ChatRequest): void {
  if (!tools) {
    if (choice) onlyAllowed("tool_choice", "'tools' are specified");
    if (parallel_tool_calls != null) onlyAllowed("parallel_tool_calls", "'tools' are specified");
    return;
  }
  const names: string[] = [];
  for (const [index, tool] of tools.entries()) {
    if (tool.type !== "function") continue;
    names.push(tool.function.name);
    checkJsonSchema(tool.function.parameters, tool.function.strict, `tools[${index}].function.parameters`);
  }
  if (typeof choice === "object" && choice?.type === "function" && !names.includes(choice.function.name)) {
    rejectInvalid("tool_choice", `no function named '${choice.function.name}' was specified in 'tools'`);
  }
}

function checkFormat({ response_format: format, messages }: ChatRequest): void {
  if (format?.type === "json_object") checkMentionsJson(messages, "messages");
  if (format?.type === "json_schema") {
    checkJsonSchema(format.json_schema.schema, format.json_schema.strict, "response_format");
  }
}

function checkModel(model: string, body: ChatRequest): void {
  if (/^(gpt-[\d.]+|o\d)-(pro|codex)/.test(model)) {
    reject("This model is only supported in v1/responses and not in v1/chat/completions.", {
      status: 404,
      param: "model",
    });
  }
  if (body.tools?.length && gptVersionOf(model) >= 5.6 && body.reasoning_effort !== "none") {
    reject(
      `Function tools with reasoning_effort are not supported for ${model} in /v1/chat/completions. Please use /v1/responses instead.`,
      { param: "reasoning_effort" },
    );
  }
  if (body.max_tokens != null) {
    if (isReasoningModel(model)) rejectUnsupported("max_tokens", " Use 'max_completion_tokens' instead.");
    if (body.max_completion_tokens != null) {
      reject("Setting 'max_tokens' and 'max_completion_tokens' at the same time is not supported.", {
        param: "max_tokens",
        code: "invalid_parameter_combination",
      });
    }
  }
  if (body.stop?.length && isReasoningModel(model) && !/^o1|^o3-mini/.test(model)) rejectUnsupported("stop");
  checkTuning(model, body, body.reasoning_effort, "reasoning_effort");
}
