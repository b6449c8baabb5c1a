import type { ReceivedRequest } from "../types.js";
import { isRecord, reject } from "../validation.js";

type Message = Record<string, unknown>;

const recordsIn = (list: unknown): Message[] => (Array.isArray(list) ? list.filter(isRecord) : []);

/** What other makers refuse in a Chat request. A model is taken to be at its maker's if it has the name used there. */
export function checkVendorsRules(model: string, { body }: ReceivedRequest): void {
  const messages = recordsIn(body?.messages);
  if (/^deepseek-(reasoner|v[4-9])/.test(model)) checkDeepSeek(messages);
  if (/^(mistral|magistral|ministral|codestral|devstral)-/.test(model)) checkMistral(messages);
}

function checkDeepSeek(messages: Message[]): void {
  if (messages.some(({ tool_calls, reasoning_content }) => tool_calls && typeof reasoning_content !== "string")) {
    reject("The `reasoning_content` in the thinking mode must be passed back to the API.");
  }
}

function checkMistral(messages: Message[]): void {
  for (const [index, { role, tool_calls }] of messages.entries()) {
    for (const { id } of recordsIn(tool_calls)) {
      if (!/^[a-zA-Z0-9]{9}$/.test(String(id)))
        reject(`Tool call id was ${id} but must be a-z, A-Z, 0-9, with a length of 9.`);
    }
    if (messages[index - 1]?.role === "tool" && role !== "tool" && role !== "assistant") {
      reject(`Unexpected role '${role}' after role 'tool'`);
    }
  }
}
