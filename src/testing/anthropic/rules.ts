import type { Issuer } from "../issuer.js";
import type { ReceivedRequest } from "../types.js";
import { combinatorAtRoot, duplicateIn, type Flaw, foreignTypeIn, parse, reject, subschemasOf } from "../validation.js";
import { headerOf } from "../wire.js";
import { blocksIn, checkConversation } from "./conversation.js";
import { checkModel } from "./models.js";
import { BETA_FIELDS, type MessagesRequest, messagesSchema, type Prompt, promptSchema } from "./schema.js";

const STRICT_VERSION = "2026-10-21";
const VERSIONS = ["2023-01-01", "2023-06-01", STRICT_VERSION];
const MAX_CACHE_MARKS = 4;
const FORMATS = ["date-time", "time", "date", "duration", "email", "hostname", "uri", "ipv4", "ipv6", "uuid"];

export function validateMessages(request: ReceivedRequest, issuer: Issuer): void {
  const version = versionOf(request);
  const body = parse(messagesSchema, request.body, rejectFlaw);
  checkPrompt(body, request, issuer);
  if (version === STRICT_VERSION) checkStrictVersion(body);
  checkThinkingBudget(body, request);
  checkModel(body);
}

export function validateCountTokens(request: ReceivedRequest, issuer: Issuer): void {
  versionOf(request);
  checkPrompt(parse(promptSchema, request.body, rejectFlaw), request, issuer);
}

function rejectFlaw({ kind, path, detail }: Flaw): never {
  const wording = { missing: "Field required", unknown: "Extra inputs are not permitted", invalid: detail };
  reject(`${path.join(".")}: ${wording[kind]}`);
}

function versionOf(request: ReceivedRequest): string {
  const version = headerOf(request, "anthropic-version") ?? reject("anthropic-version: header is required");
  return VERSIONS.includes(version) ? version : reject(`anthropic-version: "${version}" is not a valid version`);
}

function checkPrompt(prompt: Prompt, request: ReceivedRequest, issuer: Issuer): void {
  const betaField = BETA_FIELDS.find((field) => prompt[field] !== undefined);
  if (betaField && !request.headers["anthropic-beta"]) reject(`${betaField}: Extra inputs are not permitted`);
  checkConversation(prompt, issuer);
  checkTools(prompt);
  checkOutputSchema(prompt);
  checkCacheMarks(prompt);
}

function checkTools({ tools = [], tool_choice: choice, thinking }: Prompt): void {
  const names = tools.flatMap((tool) => tool.name ?? []);
  if (duplicateIn(names)) reject("tools: Tool names must be unique.");
  for (const [index, tool] of tools.entries()) {
    const place = `tools.${index}.custom.input_schema`;
    const schema = "input_schema" in tool ? tool.input_schema : undefined;
    if (combinatorAtRoot(schema))
      reject(`${place}: input_schema does not support oneOf, allOf, or anyOf at the top level`);
    if (foreignTypeIn(schema)) reject(`${place}: JSON schema is invalid. It must match JSON Schema draft 2020-12`);
  }
  if (choice?.type !== "any" && choice?.type !== "tool") return;
  if (tools.length === 0) reject(`tool_choice.${choice.type} may only be specified while providing tools`);
  if (choice.type === "tool" && !names.includes(choice.name)) {
    reject(`Tool '${choice.name}' not found in provided tools`);
  }
  if (thinking?.type === "enabled") reject("Thinking may not be enabled when tool_choice forces tool use.");
}

function checkOutputSchema({ output_config }: Prompt): void {
  for (const node of subschemasOf(output_config?.format?.schema)) {
    const place = `output_config.format.schema: For '${node.type}' type`;
    if (node.type === "object" && node.additionalProperties !== false) {
      reject(`${place}, 'additionalProperties' must be explicitly set to false`);
    }
    if (foreignTypeIn(node)) reject(`${place}, the schema is not valid JSON Schema`);
    if (node.oneOf) reject("output_config.format.schema: Schema type 'oneOf' is not supported");
    if (node.format !== undefined && !FORMATS.includes(String(node.format)))
      reject(`${place}, format '${node.format}' is not supported`);
    const bound = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"].find((keyword) => keyword in node);
    if (bound) reject(`${place}, property '${bound}' is not supported`);
  }
}

function checkCacheMarks({ system, tools = [], messages }: Prompt): void {
  const parts = [...tools, ...(Array.isArray(system) ? system : []), ...messages.flatMap(blocksIn)];
  const lifetimes = parts.flatMap((part) =>
    "cache_control" in part && part.cache_control ? (part.cache_control.ttl ?? "5m") : [],
  );
  if (lifetimes.length > MAX_CACHE_MARKS) {
    reject(`A maximum of ${MAX_CACHE_MARKS} blocks with cache_control may be provided. Found ${lifetimes.length}.`);
  }
  if (lifetimes.some((ttl, index) => ttl === "1h" && lifetimes[index - 1] === "5m")) {
    reject("A ttl='1h' cache_control block must not come after a ttl='5m' cache_control block.");
  }
}

function checkStrictVersion(body: MessagesRequest): void {
  const refuse = (what: string) => reject(`${what} is not supported in API version ${STRICT_VERSION}`);
  for (const field of ["temperature", "top_p", "top_k"] as const) if (field in body) refuse(`\`${field}\``);
  for (const [index, message] of body.messages.entries()) {
    for (const block of blocksIn(message)) {
      if (message.role === "assistant" && block.type === "document") {
        refuse(`messages.${index}: a \`document\` block in an assistant turn`);
      }
      if (message.role === "user" && block.type === "text" && block.citations?.length) {
        refuse(`messages.${index}: \`citations\` in a user turn`);
      }
    }
  }
}

function checkThinkingBudget(body: MessagesRequest, request: ReceivedRequest): void {
  if (body.thinking?.type !== "enabled") return;
  if ((body.temperature ?? 1) !== 1) reject("`temperature` may only be set to 1 when thinking is enabled.");
  if (body.top_k !== undefined) reject("`top_k` must be unset when thinking is enabled.");
  const interleaved = headerOf(request, "anthropic-beta")?.includes("interleaved-thinking");
  if (!interleaved && body.max_tokens <= body.thinking.budget_tokens) {
    reject("`max_tokens` must be greater than `thinking.budget_tokens`.");
  }
}
