import type { JsonObject } from "../../util/json.js";
import type { Usage } from "../wire-api.js";
import type { AnswerEvent, StopReason } from "./answer.js";
import { randomId } from "./ids.js";
import { exact, parseInput } from "./shape.js";

export interface WholeCall {
  readonly type: "toolCall";
  readonly id: string;
  readonly name: string;
  json: string;
}

export interface WholeAnswer {
  id: string;
  model: string;
  readonly content: ({ readonly type: "text"; text: string } | WholeCall)[];
  stop: StopReason;
  usage: Usage | undefined;
}

export function gather(events: readonly AnswerEvent[]): WholeAnswer {
  const answer: WholeAnswer = { id: "", model: "", content: [], stop: "end", usage: undefined };
  for (const event of events) {
    const last = answer.content.at(-1);
    if (event.type === "start") Object.assign(answer, { id: event.id, model: event.model });
    else if (event.type === "end") Object.assign(answer, { stop: event.stop, usage: event.usage });
    else if (event.type === "toolCall") answer.content.push({ ...event, json: "" });
    else if (event.type === "toolInput") {
      if (last?.type === "toolCall") last.json += event.json;
    } else if (last?.type === "text") last.text += event.text;
    else answer.content.push({ ...event });
  }
  return answer;
}

/** `undefined` for a call that was cut short, which must never pass for a whole one. */
export const inputOf = ({ json }: WholeCall): JsonObject | undefined =>
  json === "" ? undefined : exact(parseInput(json));

export const dataEvent = (data: JsonObject): string => `data: ${JSON.stringify(data)}\n\n`;

export const namedEvent = (type: string, rest: JsonObject = {}): string =>
  `event: ${type}\n${dataEvent({ type, ...rest })}`;

/** Stands in for `write`, where events differ only in their text, at a fraction of the cost of writing each anew. */
export function textTemplate(write: (text: string) => string): (text: string) => string {
  const marker = randomId();
  const [before, after] = write(marker).split(`"${marker}"`);
  return (text) => `${before}${JSON.stringify(text)}${after}`;
}
