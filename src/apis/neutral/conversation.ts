/** How a request shows which conversation it belongs to. */

import { fields, isObject, items, type JsonObject, someObject, text } from "../../util/json.js";
import { digest, hash } from "../../util/lookup/hash.js";
import type { HeaderMap } from "../failure.js";

/** The headers in which clients name a conversation, in the order they are looked at. */
export const CONVERSATION_HEADERS = [
  ...["x-claude-code-session-id", "session-id", "session_id", "thread-id", "conversation_id"],
  ...["x-session-affinity", "x-session-id", "x-opencode-session-id", "x-grok-conv-id"],
];

/** What comes before the first answer. Every later request of the conversation begins with it too. */
export interface Opening {
  readonly hash: number;
  readonly characters: number;
  /** Nothing follows it yet. */
  readonly isAll: boolean;
}

/** These differ from turn to turn, or between two spellings of one message. */
const UNSTEADY = new Set(["cache_control", "prompt_cache_breakpoint", "type", "role", "id"]);
/** Of a longer text, only this much at each end is read. */
const SAMPLE = 2048;

export function conversationName(headers: HeaderMap, body: JsonObject): string | undefined {
  for (const name of CONVERSATION_HEADERS) if (headers[name]) return headers[name];
  return text(body.prompt_cache_key) ?? text(body.session_id);
}

export function openingOf(body: JsonObject): Opening {
  const history = body.messages ?? body.contents ?? body.input;
  const turns = Array.isArray(history) ? history : [history];
  const firstAnswer = turns.findIndex(isFromModel);
  // A conversation that opens with a greeting is told apart only by the reply to that.
  const firstQuestion = turns.findIndex((turn) => fields(turn).role === "user");
  const end = firstAnswer < 0 ? turns.length : Math.max(firstAnswer, firstQuestion + 1);
  const system = body.system ?? body.instructions ?? body.systemInstruction ?? body.system_instruction;
  const pending: unknown[] = [system, turns.slice(0, end)];
  let state = 0;
  let characters = 0;
  while (pending.length > 0) {
    const next = pending.pop();
    if (typeof next === "string") {
      characters += next.length;
      state = hash(next.length > 2 * SAMPLE ? next.slice(0, SAMPLE) + next.length + next.slice(-SAMPLE) : next, state);
    } else if (isObject(next)) {
      for (const name of Object.keys(next).sort()) if (!UNSTEADY.has(name)) pending.push(next[name]);
    } else for (const item of items(next)) pending.push(item);
  }
  return { hash: state, characters, isAll: end === turns.length };
}

function isFromModel(turn: unknown): boolean {
  const { role, type } = fields(turn);
  return role === undefined ? type !== undefined : role === "assistant" || role === "model";
}

const SIGNATURE_FIELDS = ["signature", "encrypted_content", "thoughtSignature", "thought_signature"];
/** Of a signature, only this much at each end is read. */
const SIGNATURE_SAMPLE = 64;

/** For each signed turn of a history, a digest of its signatures and all before them. A later turn only adds to the list. */
export function signatureTrail(body: JsonObject): string[] {
  const trail: string[] = [];
  for (const turn of items(body.messages ?? body.contents ?? body.input)) {
    let samples = "";
    someObject(turn, (part) => {
      for (const signature of SIGNATURE_FIELDS.map((name) => text(part[name]) ?? ""))
        samples += signature.slice(0, SIGNATURE_SAMPLE) + signature.slice(-SIGNATURE_SAMPLE);
      return false;
    });
    if (samples) trail.push(digest((trail.at(-1) ?? "") + samples));
  }
  return trail;
}
