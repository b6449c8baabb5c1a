import type { JsonObject } from "../../util/json.js";
import type { Usage } from "../usage.js";
import type { AnswerEvent, StopReason } from "./answer.js";
import { randomId } from "./ids.js";
import { checkSafeNumbers, parseInput } from "./shape.js";

export interface CollectedCall {
  readonly type: "toolCall";
  readonly id: string;
  readonly name: string;
  json: string;
}

export interface CollectedAnswer {
  id: string;
  model: string;
  readonly content: ({ readonly type: "text"; text: string } | CollectedCall)[];
  readonly searches: string[];
  stop: StopReason;
  usage: Usage | undefined;
}

export function collectAnswer(events: readonly AnswerEvent[]): CollectedAnswer {
  const answer: CollectedAnswer = { id: "", model: "", content: [], searches: [], stop: "end", usage: undefined };
  for (const event of events) {
    const last = answer.content.at(-1);
    if (event.type === "start") Object.assign(answer, { id: event.id, model: event.model });
    else if (event.type === "end") Object.assign(answer, { stop: event.stop, usage: event.usage });
    else if (event.type === "search") answer.searches.push(event.query);
    else if (event.type === "toolCall") answer.content.push({ ...event, json: "" });
    else if (event.type === "toolInput") {
      if (last?.type === "toolCall") last.json += event.json;
    } else if (last?.type === "text") last.text += event.text;
    else answer.content.push({ ...event });
  }
  return answer;
}

/** `undefined` for a call that was cut short, so that it is never run with partial input. */
export const inputOf = ({ json }: CollectedCall): JsonObject | undefined =>
  json === "" ? undefined : checkSafeNumbers(parseInput(json));

export const dataEvent = (data: JsonObject): string => `data: ${JSON.stringify(data)}\n\n`;

export const namedEvent = (type: string, rest: JsonObject = {}): string =>
  `event: ${type}\n${dataEvent({ type, ...rest })}`;

/** A faster `write` for events that differ only in their text: it serializes the rest once. */
export function textTemplate(write: (text: string) => string): (text: string) => string {
  const marker = randomId();
  const [before, after] = write(marker).split(`"${marker}"`);
  return (text) => `${before}${JSON.stringify(text)}${after}`;
}
