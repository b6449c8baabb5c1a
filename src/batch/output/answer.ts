import { readAnswerText } from "../../apis/batch/answer-text.js";
import { fields, type JsonObject, parseJson } from "../../util/json.js";
import type { SchemaCheck } from "../../util/schema-check.js";

/** Whether an answer is what was asked for. `declined` is the model's own refusal, and `invalid` breaks the schema. */
export type Quality = "answered" | "declined" | "truncated" | "empty" | "invalid";

export interface JudgedAnswer {
  readonly quality: Quality;
  readonly text: string;
  readonly stop: string;
  readonly problem?: string;
  /** Where it matches a schema. */
  readonly value?: JsonObject;
}

const CODE_FENCE = /^\s*```\w*\s*\n(.*)```\s*$/s;

export function judgeAnswer(body: unknown, check: SchemaCheck | undefined): JudgedAnswer {
  const answer = readAnswerText(body);
  if (!answer) return { quality: "answered", text: "", stop: "" };
  const { text, stop = "", hasToolCalls } = answer;
  const flawed = (quality: Quality, problem: string) => ({ quality, text, stop, problem });
  if (stop === "refusal") return flawed("declined", "The model refused to answer.");
  if (stop === "length") return flawed("truncated", "The answer was cut off at its cap.");
  if (!hasToolCalls && text.trim() === "") return flawed("empty", "The answer has no text.");
  if (!check) return { quality: "answered", text, stop };

  const value = parseJson(CODE_FENCE.exec(text)?.[1] ?? text);
  const problem = value === undefined ? "It is not JSON." : check(value);
  return problem
    ? flawed("invalid", `The answer does not match the schema. ${problem}`)
    : { quality: "answered", text, stop, value: fields(value) };
}
