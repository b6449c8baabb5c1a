import { type Answer, piecesOf, wordsOf } from "../answer.js";
import { content, type Endpoint, type Failure, framing, namedEvent, type StreamEvent } from "../wire.js";
import { openai } from "./errors.js";
import { declaredTools, validateResponses } from "./responses-rules.js";

type Item = { id: string } & (
  | { type: "reasoning"; summary: { type: "summary_text"; text: string }[]; encrypted_content: string }
  | { type: "message"; status: string; role: "assistant"; content: OutputText[] }
  | {
      type: "function_call";
      status: string;
      call_id: string;
      name: string;
      namespace?: string | undefined;
      arguments: string;
    }
  | {
      type: "custom_tool_call";
      status: string;
      call_id: string;
      name: string;
      namespace?: string | undefined;
      input: string;
    }
);
type OutputText = { type: "output_text"; text: string; annotations: []; logprobs: [] };
/** An event before it is numbered. */
type Step = [type: string, fields: object];

export const responses: Endpoint = {
  api: "responses",
  vendor: openai,
  validate: validateResponses,
  body: (answer) => finished(answer, itemsOf(answer)),
  stream: { events, failure },
};

export const inputTokens: Endpoint = {
  api: "other",
  vendor: openai,
  validate: validateResponses,
  body: ({ usage }) => ({ object: "response.input_tokens", input_tokens: usage.inputTokens }),
};

export const compact: Endpoint = {
  api: "other",
  vendor: openai,
  validate: validateResponses,
  body(answer) {
    const { id, created_at, usage } = finished(answer, []);
    const summary = {
      id: answer.issuer.id("cmp_"),
      type: "compaction",
      encrypted_content: answer.issuer.signature("openai"),
    };
    return { id, object: "response.compaction", created_at, output: [summary], usage };
  },
};

function inProgress({ id, model, request: { body = {} } }: Answer) {
  return {
    id: `resp_${id}`,
    object: "response",
    created_at: Math.floor(Date.now() / 1000),
    status: "in_progress",
    error: null,
    incomplete_details: null,
    instructions: body.instructions ?? null,
    max_output_tokens: body.max_output_tokens ?? null,
    model,
    output: [],
    parallel_tool_calls: body.parallel_tool_calls ?? true,
    previous_response_id: body.previous_response_id ?? null,
    service_tier: "default",
    temperature: body.temperature ?? 1,
    text: body.text ?? { format: { type: "text" } },
    tool_choice: body.tool_choice ?? "auto",
    tools: body.tools ?? [],
    top_p: body.top_p ?? 1,
    usage: null,
    metadata: body.metadata ?? {},
  };
}

function finished(answer: Answer, output: Item[]) {
  const { stop, usage } = answer;
  const reason = stop === "length" ? "max_output_tokens" : "content_filter";
  return {
    ...inProgress(answer),
    status: statusOf(answer),
    incomplete_details: stop === "end" ? null : { reason },
    output,
    usage: {
      input_tokens: usage.inputTokens,
      input_tokens_details: { cached_tokens: usage.cacheReadTokens, cache_write_tokens: usage.cacheWriteTokens },
      output_tokens: usage.outputTokens,
      output_tokens_details: { reasoning_tokens: usage.reasoningTokens },
      total_tokens: usage.inputTokens + usage.outputTokens,
    },
  };
}

const statusOf = ({ stop }: Answer) => (stop === "end" ? "completed" : "incomplete");

function itemsOf(answer: Answer): Item[] {
  const { issuer, thinking, text } = answer;
  const status = statusOf(answer);
  const items: Item[] = [];
  if (thinking !== undefined) {
    const summary = thinking ? [{ type: "summary_text" as const, text: thinking }] : [];
    items.push({ id: issuer.id("rs_"), type: "reasoning", summary, encrypted_content: issuer.signature("openai") });
  }
  if (text) {
    const part: OutputText = { type: "output_text", text, annotations: [], logprobs: [] };
    items.push({ id: issuer.id("msg_"), type: "message", status, role: "assistant", content: [part] });
  }
  for (const { name, input } of answer.toolCalls) {
    const { type, namespace } = declaredTools(answer.request.body).find((tool) => tool.name === name) ?? {};
    const call = { status, call_id: issuer.id("call_"), name, namespace };
    if (type === "custom" && "input" in input)
      items.push({ id: issuer.id("ctc_"), type: "custom_tool_call", ...call, input: String(input.input) });
    else items.push({ id: issuer.id("fc_"), type: "function_call", ...call, arguments: JSON.stringify(input) });
  }
  return items;
}

function* events(answer: Answer): Generator<StreamEvent> {
  let sequence = 0;
  const event = (...[type, fields]: Step) => {
    const text = namedEvent(`response.${type}`, { sequence_number: sequence++, ...fields });
    return type.endsWith(".delta") ? content(text) : framing(text);
  };
  const response = inProgress(answer);
  const items = itemsOf(answer);
  yield event("created", { response });
  yield event("in_progress", { response });
  for (const [output_index, item] of items.entries()) {
    yield event("output_item.added", { output_index, item: emptied(item) });
    for (const [type, fields] of stepsOf(item)) yield event(type, { item_id: item.id, output_index, ...fields });
    yield event("output_item.done", { output_index, item });
  }
  yield event(statusOf(answer), { response: finished(answer, items) });
}

function emptied(item: Item): Item {
  if (item.type === "reasoning") return { ...item, summary: [] };
  const status = "in_progress";
  if (item.type === "custom_tool_call") return { ...item, status, input: "" };
  return item.type === "message" ? { ...item, status, content: [] } : { ...item, status, arguments: "" };
}

function* stepsOf(item: Item): Generator<Step> {
  switch (item.type) {
    case "reasoning":
      for (const [summary_index, part] of item.summary.entries()) {
        yield ["reasoning_summary_part.added", { summary_index, part: { ...part, text: "" } }];
        for (const delta of wordsOf(part.text)) yield ["reasoning_summary_text.delta", { summary_index, delta }];
        yield ["reasoning_summary_text.done", { summary_index, text: part.text }];
        yield ["reasoning_summary_part.done", { summary_index, part }];
      }
      break;
    case "message":
      for (const [content_index, part] of item.content.entries()) {
        yield ["content_part.added", { content_index, part: { ...part, text: "" } }];
        for (const delta of wordsOf(part.text)) yield ["output_text.delta", { content_index, delta, logprobs: [] }];
        yield ["output_text.done", { content_index, text: part.text, logprobs: [] }];
        yield ["content_part.done", { content_index, part }];
      }
      break;
    case "custom_tool_call":
      for (const delta of piecesOf(item.input)) yield ["custom_tool_call_input.delta", { delta }];
      yield ["custom_tool_call_input.done", { input: item.input }];
      break;
    case "function_call":
      for (const delta of piecesOf(item.arguments)) yield ["function_call_arguments.delta", { delta }];
      yield ["function_call_arguments.done", { arguments: item.arguments }];
  }
}

/** The live API nests the error's fields, although its types say that they are flat, and then fails the response. */
function failure({ body: { error }, headers }: Failure, answer: Answer, sent: number): string {
  const response = { ...inProgress(answer), status: "failed", error: { code: error.code, message: error.message } };
  return (
    namedEvent("error", { sequence_number: sent, error: { ...error, headers } }) +
    namedEvent("response.failed", { sequence_number: sent + 1, response })
  );
}
