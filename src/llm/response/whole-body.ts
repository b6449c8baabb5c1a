import { judgeError } from "../../apis/index.js";
import { likelyOutputTokens } from "../../apis/prompt-size.js";
import type { AnswerFacts, PlainError, WireApi } from "../../apis/wire-api.js";
import type { HttpHead } from "../../transport/transport.js";
import { ByteQueue, decode } from "../../util/bytes.js";
import { isObject, type JsonObject, parseJson } from "../../util/json.js";
import { broken, jsonReply, type LlmOutcome, reported, reportedInside, tooLarge, untranslatable } from "../outcome.js";
import type { BodyReader } from "./body-reader.js";
import { MOST_ERROR_BYTES, MOST_HELD_BYTES } from "./reply-limits.js";

/** An unstreamed answer, which must be whole, and no error in disguise, before the caller sees any of it. */
export class AnswerReader implements BodyReader {
  readonly #api: WireApi;
  readonly #translate: ((answer: JsonObject) => JsonObject) | undefined;
  readonly #head: HttpHead;
  readonly #bytes = new ByteQueue();

  constructor(api: WireApi, head: HttpHead, translate: ((answer: JsonObject) => JsonObject) | undefined) {
    this.#api = api;
    this.#translate = translate;
    this.#head = head;
  }

  data(chunk: Uint8Array): LlmOutcome | undefined {
    this.#bytes.push(chunk);
    return this.#bytes.size > MOST_HELD_BYTES ? tooLarge("The answer", MOST_HELD_BYTES) : undefined;
  }

  end(): LlmOutcome {
    const head = this.#head;
    const body = this.#bytes.take();
    const answer = parseJson(decode(body));
    const error = this.#api.errorIn(answer);
    const facts = isObject(answer) ? this.#api.facts(answer) : undefined;
    if (error) return { ...reportedInside(judgeError(undefined, head.headers, error), head, error), facts };
    if (facts) return this.#accept(answer as JsonObject, body, facts);
    return broken(
      "malformed",
      `The answer is cut short, or is not JSON (${head.headers["content-type"] ?? "no content type"}).`,
    );
  }

  cut(cause: LlmOutcome): LlmOutcome {
    return cause;
  }

  #accept(answer: JsonObject, body: Uint8Array, facts: AnswerFacts): LlmOutcome {
    const head = this.#head;
    const outputSeen = facts.usage?.outputTokens ? 0 : likelyOutputTokens(answer);
    try {
      return {
        verdict: "ok",
        reply: this.#translate ? jsonReply(head, this.#translate(answer)) : { head, body },
        facts,
        outputSeen,
      };
    } catch (error) {
      return { ...untranslatable(error), facts, outputSeen };
    }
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
  cut(cause: LlmOutcome): LlmOutcome {
    return cause.verdict === "caller" ? cause : this.#judge(false);
  }

  #judge(isWhole: boolean): LlmOutcome {
    const { status, headers } = this.#head;
    const body = this.#bytes.take();
    const text = decode(body);
    const json = parseJson(text);
    if (!isWhole) delete headers["content-length"];
    // Google's SDK would report its own failure to parse the body in place of the status.
    if (json === undefined && headers["content-type"]?.includes("json")) headers["content-type"] = "text/plain";
    return reported(judgeError(status, headers, json ?? text), { head: this.#head, body });
  }
}
