import fc from "fast-check";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { type Provider, startProvider } from "./index.js";

let provider: Provider;
beforeAll(async () => {
  provider = await startProvider();
});
afterAll(() => provider.close());

async function post(path: string, body: unknown, headers: Record<string, string> = {}) {
  const response = await fetch(provider.url + path, { method: "POST", headers, body: JSON.stringify(body) });
  const json = (await response.json()) as { error?: { message: string } };
  return { status: response.status, json, verdict: json.error?.message ?? OK };
}

const OK = "accepted";
/** What the request does, the fields that do it, and `OK` or a part of the API's complaint. */
type Row = [string, object, string];

function table(send: (fields: object) => ReturnType<typeof post>, rows: Row[]) {
  test.each(rows)("%s", async (_, fields, verdict) => {
    expect((await send(fields)).verdict).toContain(verdict);
  });

  test("no value in any field upsets the server", async () => {
    const names = [...new Set(rows.flatMap(([, fields]) => Object.keys(fields)))].filter((name) => name !== "stream");
    const anyField = fc.dictionary(fc.constantFrom(...names), fc.jsonValue({ maxDepth: 3 }), { maxKeys: 1 });
    const property = fc.asyncProperty(anyField, async (fields) => {
      expect((await send(fields)).verdict).not.toContain("threw");
    });
    await fc.assert(property, { numRuns: 50 });
  });
}

const user = (content: unknown = "Hi") => ({ role: "user", content });
const assistant = (content: unknown = "Hello") => ({ role: "assistant", content });
const openObject = { type: "object", properties: { city: { type: "string" } } };

describe("Messages", () => {
  const valid = { model: "claude-haiku-4-5", max_tokens: 2000, messages: [user()] };
  const send = (fields: object, version = "2023-06-01") =>
    post("/v1/messages", { ...valid, ...fields }, { "anthropic-version": version });
  const say = (...messages: object[]) => ({ messages: [user(), ...messages] });
  const call = (id: string) => ({ type: "tool_use", id, name: "f", input: {} });
  const result = (id: string) => ({ type: "tool_result", tool_use_id: id });
  const text = { type: "text", text: "Hi" };
  const tools = [{ name: "f", input_schema: openObject }];
  const thinking = { type: "enabled", budget_tokens: 1024 };

  table(send, [
    ["no max_tokens", { max_tokens: undefined }, "max_tokens: Field required"],
    ["an unknown field", { seed: 1 }, "seed: Extra inputs are not permitted"],
    ["a beta field with no beta header", { mcp_servers: [] }, "Extra inputs"],
    ["another API's role", say({ role: "tool", content: "x" }), "messages.1.role"],
    ["another API's block", say(user([{ type: "image_url" }])), "messages.1.content.0.type"],
    ["an empty text block", say(user([{ ...text, text: "" }])), "must be non-empty"],
    ["an empty message", say(assistant([]), user()), "non-empty content"],
    ["a foreign call id", say(assistant([call("a.b")]), user([result("a.b")])), "should match pattern"],
    ["an unanswered call", say(assistant([call("a"), call("b")]), user([result("a")])), "immediately after: b"],
    ["text before a result", say(assistant([call("a")]), user([text, result("a")])), "immediately after: a"],
    ["a stray result", say(user([result("a")])), "unexpected `tool_use_id`"],
    ["results in two messages", say(assistant([call("a"), call("b")]), user([result("b")]), user([result("a")])), OK],
    ["a foreign signature", say(assistant([{ type: "thinking", thinking: "", signature: "x" }]), user()), "signature"],
    ["a tool with no schema", { tools: [{ name: "f" }] }, "tools.0.input_schema: Field required"],
    ["another API's tool", { tools: [{ type: "function", function: {} }] }, "tools.0.type"],
    ["a server tool", { tools: [{ type: "web_search_20250305", name: "web_search" }] }, OK],
    ["a choice of no such tool", { tools, tool_choice: { type: "tool", name: "g" } }, "not found"],
    ["a forced tool", { tools, tool_choice: { type: "any" } }, OK],
    ["a forced tool on 5.6", { model: "claude-opus-5-6", tools, tool_choice: { type: "any" } }, "not supported"],
    ["a prefill on 4.5", { ...say(assistant()), model: "claude-sonnet-4-5-20250929" }, OK],
    ["a prefill on 4.6", { ...say(assistant()), model: "claude-sonnet-4-6" }, "does not support assistant message"],
    ["a prefill that ends in a space", say(assistant("So ")), "trailing whitespace"],
    ["a temperature", { temperature: 0.5 }, OK],
    ["a temperature above 1", { temperature: 1.5 }, "temperature"],
    ["a temperature on 4.7", { model: "claude-opus-4-7", temperature: 0.5 }, "is not supported for this model"],
    ["a thinking budget", { thinking }, OK],
    ["a thinking budget on 5", { model: "claude-sonnet-5", thinking }, "not supported"],
    ["a thinking budget above max_tokens", { thinking, max_tokens: 1000 }, "must be greater"],
    ["an open output schema", { output_config: { format: { type: "json_schema", schema: openObject } } }, "false"],
    ["five cache marks", { system: Array(5).fill({ ...text, cache_control: { type: "ephemeral" } }) }, "Found 5"],
  ]);

  test("the version is required, and the new one takes no sampling", async () => {
    expect((await post("/v1/messages", valid)).verdict).toBe("anthropic-version: header is required");
    expect(await send({ temperature: 1 }, "2026-10-21")).toMatchObject({
      status: 400,
      json: { type: "error", error: { type: "invalid_request_error" }, request_id: expect.stringMatching(/^req_/) },
    });
  });

  test("a signature is good only where it was issued", async () => {
    provider.next({ thinking: "Hmm" });
    const { content } = (await send({})).json as { content: object[] };
    const other = await startProvider();
    const body = { ...valid, ...say(assistant(content), user()) };
    const headers = { "anthropic-version": "2023-06-01" };
    const there = await fetch(`${other.url}/v1/messages`, { method: "POST", headers, body: JSON.stringify(body) });
    await other.close();
    expect([(await send(body)).status, there.status]).toEqual([200, 400]);
  });
});

describe("Chat Completions", () => {
  const send = (fields: object) => post("/v1/chat/completions", { model: "gpt-4o", messages: [user()], ...fields });
  const say = (...messages: object[]) => ({ messages: [user(), ...messages] });
  const call = (id: string, args: unknown = "{}") => ({
    role: "assistant",
    tool_calls: [{ id, type: "function", function: { name: "f", arguments: args } }],
  });
  const result = (id: string, content: unknown = "x") => ({ role: "tool", tool_call_id: id, content });
  const image = { type: "image_url", image_url: { url: "data:image/png;base64,AAAA" } };
  const tools = (strict: boolean) => [{ type: "function", function: { name: "f", parameters: openObject, strict } }];

  table(send, [
    ["no model", { model: undefined }, "Missing required parameter: 'model'"],
    ["an unknown field", { system: "x" }, "Unknown parameter: 'system'"],
    ["stream options with no stream", { stream_options: { include_usage: true } }, "only allowed"],
    ["an image", say(user([image])), OK],
    ["an image in a tool result", say(call("a"), result("a", [image])), "messages[2].content[0].type"],
    ["a call id of 40 characters", say(call("a".repeat(40)), result("a".repeat(40))), OK],
    ["a call id of 41", say(call("a".repeat(41)), result("a".repeat(41))), "maximum length 40"],
    ["arguments as an object", say(call("a", {}), result("a")), "function.arguments"],
    ["an unanswered call", say(call("a"), user()), "did not have response messages: a"],
    ["a stray result", say(result("a")), "must be a response"],
    ["an assistant turn with nothing in it", say(assistant(null)), "expected a string"],
    ["a choice with no tools", { tool_choice: "auto" }, "only allowed"],
    ["an open schema", { tools: tools(false) }, OK],
    ["an open schema, strictly", { tools: tools(true) }, "additionalProperties"],
    ["five stop sequences", { stop: [..."abcde"] }, "too long"],
    ["JSON mode that the prompt does not ask for", { response_format: { type: "json_object" } }, "the word 'json'"],
    ["max_tokens and sampling", { max_tokens: 9, temperature: 1.5 }, OK],
    ["max_tokens on a reasoning model", { model: "gpt-6-sol", max_tokens: 9 }, "max_completion_tokens"],
    ["sampling while reasoning", { model: "gpt-6-sol", temperature: 0 }, "Unsupported value"],
    ["sampling with reasoning off", { model: "gpt-6-sol", temperature: 0, reasoning_effort: "none" }, OK],
    ["effort on an older model", { reasoning_effort: "low" }, "Unsupported parameter"],
    ["anything on a compatible server's model", { model: "qwen", max_tokens: 9, reasoning_effort: "low" }, OK],
  ]);

  test("a refusal names the field and has a code", async () => {
    const error = { type: "invalid_request_error", param: "messages", code: "missing_required_parameter" };
    expect(await send({ messages: undefined })).toMatchObject({ status: 400, json: { error } });
    expect((await post("/v1/chat/completions", "text")).verdict).toContain("not a valid JSON object");
  });
});

describe("Responses", () => {
  const send = (fields: object) => post("/v1/responses", { model: "gpt-6-sol", input: "Hi", ...fields });
  const say = (...items: object[]) => ({ input: [user(), ...items] });
  const call = { type: "function_call", call_id: "a", name: "f", arguments: "{}" };
  const result = { type: "function_call_output", call_id: "a", output: "x" };
  const reasoning = { type: "reasoning", id: "rs_1", summary: [] };

  table(send, [
    ["no input", { input: undefined }, "Missing required parameter: 'input'"],
    ["a Chat field", { max_tokens: 99 }, "Unknown parameter"],
    ["a Chat tool", { tools: [{ type: "function", function: { name: "f" } }] }, "'tools[0].name'"],
    ["a Chat content part", say(user([{ type: "text", text: "x" }])), "input[1].content[0].type"],
    ["input text from the assistant", say(assistant([{ type: "input_text", text: "x" }])), "output_text"],
    ["a tiny output cap", { max_output_tokens: 15 }, "max_output_tokens"],
    ["a call and its result", say(call, result), OK],
    ["a foreign item id", say({ ...call, id: "toolu_1" }, result), "begins with 'fc'"],
    ["a call id of 65 characters", say({ ...call, call_id: "a".repeat(65) }), "maximum length 64"],
    ["an unanswered call", say(call), "No tool output found"],
    ["a stray result", say(result), "No tool call found"],
    ["a result for a stored call", { ...say(result), previous_response_id: "resp_1" }, OK],
    ["a built-in tool's item", say({ type: "web_search_call", id: "ws_1" }), OK],
    ["foreign reasoning", say({ ...reasoning, encrypted_content: "x" }), "could not be verified"],
    ["reasoning that is stored elsewhere", say(reasoning), "not found"],
    ["a required tool with none given", { tool_choice: "required" }, "must be specified with 'tools'"],
  ]);
});

describe("Gemini", () => {
  const turn = (role: string, ...parts: object[]) => ({ role, parts });
  const hi = turn("user", { text: "Hi" });
  const send = ({ model = "gemini-3.8-flash", ...fields }: { model?: unknown }) =>
    post(`/v1beta/models/${encodeURIComponent(JSON.stringify(model).slice(1, -1))}:generateContent`, {
      contents: [hi],
      ...fields,
    });
  const say = (...turns: object[]) => ({ contents: [hi, ...turns] });
  const call = (thoughtSignature?: string) => ({ functionCall: { name: "f", args: {} }, thoughtSignature });
  const signed = call("skip_thought_signature_validator");
  const result = { functionResponse: { name: "f", response: {} } };
  const loop = (part: object) => [turn("model", part), turn("user", result)];
  const declare = (fields: object) => ({ tools: [{ functionDeclarations: [{ name: "f", ...fields }] }] });
  const closedObject = { ...openObject, additionalProperties: false };
  const prefill = say(turn("model", { text: "So" }));

  table(send, [
    ["no contents", { contents: undefined }, "contents is not specified"],
    ["an unknown field", { generationConfig: { maxTokens: 9 } }, `Unknown name "maxTokens" at 'generationConfig'`],
    ["snake case, null and a lone part", { system_instruction: { parts: { text: "x" } }, tools: null }, OK],
    ["another API's role", say(turn("assistant", { text: "x" })), "valid role"],
    ["a turn with no parts", say(turn("user")), "must not be empty"],
    ["a part with no data", say(turn("user", {})), "oneof field"],
    ["a call with the skip signature", say(...loop(signed)), OK],
    ["a foreign signature", say(...loop(call("abcd"))), "Corrupted thought signature"],
    ["an unsigned call", say(...loop(call())), "missing a thought_signature"],
    ["an unsigned call on 2.5", { ...say(...loop(call())), model: "gemini-2.5-flash" }, OK],
    ["an unsigned call in a past turn", say(...loop(call()), turn("model", { text: "x" }), hi), OK],
    ["an unanswered call", say(turn("model", signed, call()), turn("user", result)), "number of function response"],
    ["a stray result", say(turn("user", result)), "immediately after a function call turn"],
    ["a string as a result", say(turn("user", { functionResponse: { name: "f", response: "x" } })), "an object"],
    ["JSON Schema in parameters", declare({ parameters: closedObject }), 'Unknown name "additionalProperties"'],
    ["JSON Schema in its own field", declare({ parametersJsonSchema: closedObject }), OK],
    ["a forced call with no tools", { toolConfig: { functionCallingConfig: { mode: "any" } } }, "without function"],
    ["a prefill on 3.5", { ...prefill, model: "gemini-3.5-flash" }, OK],
    ["a prefill on 3.8", prefill, "ending with a model turn"],
  ]);

  test("a refusal has Google's shape", async () => {
    expect(await send(prefill as object)).toMatchObject({ json: { error: { code: 400, status: "INVALID_ARGUMENT" } } });
  });
});
