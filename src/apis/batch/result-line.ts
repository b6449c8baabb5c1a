import { fields, type JsonObject, parseJson } from "../../util/json.js";
import { ID_FIELD } from "./request-line.js";

/** How every result line begins. */
export const RESULT_PREFIX = `{"${ID_FIELD}":`;

export interface ResultLine {
  readonly id: string | number;
  /** `null` for a line that was never sent. */
  readonly response: { readonly status: number; readonly requestId: string | undefined; readonly body: string } | null;
  readonly error: { readonly code: string; readonly message: string } | null;
}

/** A line in the format of OpenAI's batch output, followed by the fields of `extra`. */
export function formatResultLine({ id, response, error }: ResultLine, extra: JsonObject): string {
  const rest = JSON.stringify({ error, ...extra }).slice(1);
  return `${RESULT_PREFIX}${JSON.stringify(id)},"response":${response && formatResponse(response)},${rest}`;
}

/** The id of a parsed result line, unchecked, whether it holds an answer, and its response's body and error. */
export function readResultLine(line: JsonObject) {
  const { error } = line;
  return { id: line[ID_FIELD], isAnswer: error === null, body: fields(line.response).body, error: fields(error) };
}

function formatResponse({ status, requestId, body }: NonNullable<ResultLine["response"]>): string {
  // The provider's text is kept, since parsing could round its numbers. In JSON a line break is always whitespace.
  const json = parseJson(body) === undefined ? JSON.stringify(body) : body.replace(/[\r\n]\s*/g, "");
  return `{"status_code":${status},"request_id":${JSON.stringify(requestId ?? null)},"body":${json}}`;
}
