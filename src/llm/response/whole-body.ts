import { judgeError } from "../../apis/index.js";
import { likelyOutputTokens } from "../../apis/prompt-size.js";
import type { PlainError, WireApi } from "../../apis/wire-api.js";
import type { HttpHead } from "../../transport/transport.js";
import { ByteQueue, decode } from "../../util/bytes.js";
import { isObject, isTooDense, type JsonObject, parseJson } from "../../util/json.js";
import { broken, type LlmFailure, type LlmOutcome, reported, reportedInside, tooDense, tooLarge } from "../outcome.js";
import type { BodyReader } from "./body-reader.js";
import { MOST_ERROR_BYTES, MOST_HELD_BYTES } from "./reply-limits.js";

/** An unstreamed answer, which must be whole, and no error in disguise, before the caller sees any of it. */
export class AnswerReader implements BodyReader {
  readonly #api: WireApi;
  readonly #request: JsonObject;
  readonly #head: HttpHead;
  readonly #bytes = new ByteQueue();

  constructor(api: WireApi, request: JsonObject, head: HttpHead) {
    this.#api = api;
    this.#request = request;
    this.#head = head;
  }

  data(chunk: Uint8Array): LlmOutcome | undefined {
    this.#bytes.push(chunk);
    return this.#bytes.size > MOST_HELD_BYTES ? tooLarge("The answer", MOST_HELD_BYTES) : undefined;
  }

  end(): LlmOutcome {
    const head = this.#head;
    const body = this.#bytes.take();
    const text = decode(body);
    if (isTooDense(text)) return tooDense("The answer");
    const answer = parseJson(text);
    const error = this.#api.errorIn(answer);
    const facts = isObject(answer) ? this.#api.facts(answer, head.headers) : undefined;
    if (error) return { ...reportedInside(judgeError(undefined, head.headers, error), head, error), facts };
    if (facts && isObject(answer)) {
      const { wholeness } = this.#api;
      const outputSeen = facts.usage?.outputTokens ? 0 : likelyOutputTokens(answer);
      if (wholeness?.isWhole(answer) === false)
        return {
          ...broken("cut_short", "The answer lacks its content, or its reason for stopping."),
          facts,
          outputSeen,
          isForeign: facts.id === undefined && facts.model === undefined,
        };
      const isEmpty = wholeness?.isEmpty?.(answer) && wholeness.asks?.(this.#request);
      return { verdict: "ok", reply: { head, body }, json: answer, facts, outputSeen, isEmpty };
    }
    const type = head.headers["content-type"] ?? "no content type";
    return {
      ...broken("malformed", `The answer is cut short, or is not JSON (${type}).`),
      isForeign: !/^\s*\{/.test(text),
    };
  }

  cut(cause: LlmFailure): LlmOutcome {
    return cause;
  }
}

/** The body of an error status. */
export class ErrorReader implements BodyReader {
  readonly #head: HttpHead;
  readonly #bytes = new ByteQueue();

  constructor(head: HttpHead) {
    this.#head = head;
  }

  data(chunk: Uint8Array): LlmOutcome | undefined {
    this.#bytes.push(chunk);
    if (this.#bytes.size <= MOST_ERROR_BYTES) return undefined;
    const { status, headers } = this.#head;
    const { verdict, reason, retryAfterMs, refused } = judgeError(status, headers, "");
    const error = { ...(tooLarge(`The body of a ${status}`, MOST_ERROR_BYTES).error as PlainError), status };
    return { verdict, reason, retryAfterMs, refused, error, final: "target" };
  }

  end(): LlmOutcome {
    return this.#judge(true);
  }

  /** The status has already said what happened. */
  cut(cause: LlmFailure): LlmOutcome {
    return cause.verdict === "caller" ? cause : this.#judge(false);
  }

  #judge(isWhole: boolean): LlmOutcome {
    const { status, headers } = this.#head;
    const body = this.#bytes.take();
    const text = decode(body);
    const json = isTooDense(text) ? undefined : parseJson(text);
    if (!isWhole) delete headers["content-length"];
    // Google's SDK would report its own failure to parse the body in place of the status.
    if (json === undefined && headers["content-type"]?.includes("json")) headers["content-type"] = "text/plain";
    return reported(judgeError(status, headers, json ?? text), { head: this.#head, body });
  }
}
