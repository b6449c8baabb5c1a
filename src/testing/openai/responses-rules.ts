import type { Issuer } from "../issuer.js";
import type { ReceivedRequest } from "../types.js";
import { isRecord, parse, reject } from "../validation.js";
import { rejectFlaw, rejectMissing } from "./errors.js";
import { type Item, type ResponsesRequest, responsesSchema } from "./responses-schema.js";
import { checkJsonSchema, checkMentionsJson, checkTuning, gptVersionOf, rejectUnsupported } from "./shared-rules.js";

export function validateResponses(request: ReceivedRequest, issuer: Issuer): void {
  const body = parse(responsesSchema, request.body, rejectFlaw);
  const usesStoredState = Boolean(body.previous_response_id || body.conversation || body.prompt);
  if (!request.model && !body.prompt) rejectMissing("model");
  if (body.input === undefined && !usesStoredState) rejectMissing("input");

  const items = Array.isArray(body.input) ? body.input : [];
  for (const item of items) checkReasoning(item, body, issuer);
  // Nothing is stored here, so a call or result that may be in stored state gets the benefit of the doubt.
  checkToolPairing(items, usesStoredState || items.some((item) => item.type === "item_reference"));
  checkTools(body);
  const loadsTools = declaredTools(request.body).some(({ type, namespace }) => namespace || type === "tool_search");
  if (loadsTools && gptVersionOf(request.model ?? "") < 5.4) rejectUnsupported("tools");
  checkFormat(body, request);
  checkTuning(request.model ?? "", body, body.reasoning?.effort, "reasoning.effort");
}

/** The tools of a request and of its input items, with the namespace of any that is in one. */
export function declaredTools(body: ReceivedRequest["body"]) {
  const recordsIn = (list: unknown) => (Array.isArray(list) ? list.filter(isRecord) : []);
  return [body, ...recordsIn(body?.input)]
    .flatMap((holder) => recordsIn(holder?.tools))
    .flatMap((tool) => {
      const namespace = tool.type === "namespace" ? String(tool.name) : undefined;
      return (namespace ? recordsIn(tool.tools) : [tool]).map(({ type, name }) => ({ type, name, namespace }));
    });
}

function checkReasoning(item: Item, { store }: ResponsesRequest, issuer: Issuer): void {
  if (item.type !== "reasoning") return;
  if (item.encrypted_content) {
    if (issuer.issuedSignature("openai", item.encrypted_content)) return;
    reject(`The encrypted content for item ${item.id} could not be verified.`, { code: "invalid_encrypted_content" });
  }
  if (item.id && (store === false || !issuer.issuedId(item.id))) {
    reject(`Item with id '${item.id}' not found.`, { status: 404, param: "input" });
  }
}

function checkToolPairing(items: Item[], hasUnseenItems: boolean): void {
  const calls = new Set<string>();
  const unanswered = new Set<string>();
  for (const item of items) {
    if (item.type === "function_call") {
      calls.add(item.call_id);
      if (!item.async) unanswered.add(item.call_id);
    } else if (item.type === "function_call_output") {
      if (!calls.has(item.call_id) && !hasUnseenItems) {
        reject(`No tool call found for function call output with call_id ${item.call_id}.`, { param: "input" });
      }
      unanswered.delete(item.call_id);
    }
  }
  for (const id of unanswered) reject(`No tool output found for function call ${id}.`, { param: "input" });
}

function checkTools({ tools, tool_choice: choice, prompt }: ResponsesRequest): void {
  const names: string[] = [];
  for (const [index, tool] of (tools ?? []).entries()) {
    if (!("name" in tool)) continue;
    names.push(tool.name);
    checkJsonSchema(tool.parameters, tool.strict, `tools[${index}].parameters`);
  }
  if (prompt) return;
  if (choice === "required" && !tools?.length) {
    reject("Tool choice 'required' must be specified with 'tools' parameter.", { param: "tool_choice" });
  }
  if (choice && typeof choice === "object" && "name" in choice && !names.includes(choice.name)) {
    reject(`Tool choice '${choice.name}' not found in 'tools' parameter.`, { param: "tool_choice" });
  }
}

function checkFormat({ text }: ResponsesRequest, { body }: ReceivedRequest): void {
  const format = text?.format;
  if (format?.type === "json_object") checkMentionsJson([body?.instructions, body?.input], "input");
  if (format?.type === "json_schema") checkJsonSchema(format.schema, format.strict, "text.format.schema");
}
