import { fields } from "../../util/json.js";
import { wireApiAt } from "../index.js";
import type { StopReason } from "../neutral/answer.js";
import { CHAT_PATH, MESSAGES_PATH, RESPONSES_PATH } from "./request-body.js";

export interface AnswerText {
  readonly text: string;
  readonly stop: StopReason | undefined;
  readonly hasToolCalls: boolean;
}

/** A saved result does not name its API, but each has a field that the others lack. */
const PATH_BY_FIELD = { choices: CHAT_PATH, content: MESSAGES_PATH, output: RESPONSES_PATH };

/** `undefined` for an answer that is not text, such as an embedding or audio. */
export function readAnswerText(answer: unknown): AnswerText | undefined {
  const body = fields(answer);
  const path = Object.entries(PATH_BY_FIELD).find(([field]) => field in body)?.[1];
  const codec = path && wireApiAt(path, "", {}, true)?.codec;
  if (!codec) return undefined;
  try {
    const events = codec.readAnswer(body);
    return {
      text: events.map((event) => (event.type === "text" ? event.text : "")).join(""),
      stop: events.find((event) => event.type === "end")?.stop,
      hasToolCalls: events.some(({ type }) => type === "toolCall"),
    };
  } catch {
    return undefined;
  }
}
