import type { AnswerContents } from "../../apis/neutral/answer.js";
import type { AnswerInspector } from "../../apis/neutral/codec.js";
import { inspectorOf, type WireApi } from "../../apis/wire-api.js";
import type { CheckedAnswer, CheckName } from "../../config/call-options.js";
import type { CheckSettings } from "../../config/defaults.js";
import { messageOf } from "../../core/errors.js";
import { decode } from "../../util/bytes.js";
import { fields, type JsonObject, parseJson } from "../../util/json.js";
import { andThen, type MaybePromise } from "../../util/maybe-promise.js";
import { type LlmFailure, ownFailure } from "../outcome.js";
import type { Inference } from "../request.js";
import { LoopDetector } from "./loop-detector.js";
import { schemaBreach } from "./schema-breach.js";

/** Each says what is wrong with an answer, if anything. */
const BUILT_IN: Record<
  CheckName,
  (answer: CheckedAnswer, asked: Inference, contents: AnswerContents) => string | false | undefined
> = {
  refusal: ({ stopReason }) => stopReason === "refusal" && "the model refused",
  loop: (_answer, _asked, contents) => loops(contents) && LOOPS,
  truncated: ({ stopReason }) => stopReason === "length" && "it was cut off at its limit of tokens",
  schema: (answer, asked, { isMalformed }) =>
    isMalformed ? "the provider found it malformed" : schemaBreach(answer, asked),
};
const LOOPS = "it repeats itself without end";

/** An answer in its caller's API: a body or a whole stream, and the former parsed if it has been. */
export interface Judged {
  readonly target: string;
  readonly body: Uint8Array;
  readonly json?: JsonObject | undefined;
}

/** One call's `reject` and `accept`. */
export class Checks {
  /** A stream must be whole before it can be judged, unless it is only watched for a loop. */
  readonly holdsStream: boolean;
  readonly #settings: CheckSettings;
  readonly #inference: Inference;

  /** `undefined` where there are none, or the API's answers are not of a kind to check. */
  static of(settings: CheckSettings | undefined, inference: Inference | undefined): Checks | undefined {
    return settings && inference && inspectorOf(inference.api) ? new Checks(settings, inference) : undefined;
  }

  private constructor(settings: CheckSettings, inference: Inference) {
    this.#settings = settings;
    this.#inference = inference;
    this.holdsStream = settings.accept !== undefined || settings.reject.some((name) => name !== "loop");
  }

  /** Gives the first rejection of any choice, or the failure of a check that threw. It never throws. */
  judge(judged: Judged): MaybePromise<LlmFailure | undefined> {
    const { reject, accept } = this.#settings;
    try {
      const choices = this.#contentsOf(judged).map((contents) => ({
        contents,
        answer: checkedAnswer(contents, judged.target),
      }));
      for (const name of reject)
        for (const { answer, contents } of choices) {
          const flaw = BUILT_IN[name](answer, this.#inference, contents);
          if (flaw) return rejection(name, flaw);
        }
      if (!accept) return undefined;
      const passes = choices.reduce<MaybePromise<boolean>>(
        (soFar, { answer }) => andThen(soFar, (isGood) => isGood && settled(accept(answer))),
        true,
      );
      return typeof passes === "boolean" ? verdict(passes) : passes.then(verdict, checkError);
    } catch (error) {
      return checkError(error);
    }
  }

  /** Takes each event of a stream in `api`, and gives the rejection as soon as the model is plainly looping. */
  watcher(api: WireApi): ((data: unknown) => LlmFailure | undefined) | undefined {
    if (!this.#settings.reject.includes("loop")) return undefined;
    let isLooping = false;
    const reader = (inspectorOf(api) as AnswerInspector).contentsReader(() => {
      const detector = new LoopDetector();
      return (piece) => {
        detector.push(piece);
        isLooping ||= detector.isLooping;
      };
    });
    return (data) => {
      reader.read(data);
      return isLooping ? rejection("loop", LOOPS) : undefined;
    };
  }

  #contentsOf({ body, json }: Judged): AnswerContents[] {
    const { api, stream } = this.#inference;
    const inspector = inspectorOf(api) as AnswerInspector;
    const whole = json ?? (stream ? undefined : parseJson(decode(body)));
    if (whole) return inspector.contentsOf(fields(whole));
    const reader = inspector.contentsReader();
    const cursor = api.framing.read(body);
    for (let event = cursor.next(); event; event = cursor.next()) reader.read(parseJson(event.data));
    return reader.finish();
  }
}

function checkedAnswer({ text, toolCalls, stop }: AnswerContents, target: string): CheckedAnswer {
  return {
    text,
    toolCalls: toolCalls.map(({ name, json }) => ({ name, input: json.trim() === "" ? {} : parseJson(json) })),
    stopReason: stop === "stop_sequence" ? "end" : (stop ?? "other"),
    target,
  };
}

function loops({ text, toolCalls, stop }: AnswerContents): boolean {
  const detector = new LoopDetector();
  detector.push(text);
  for (const { json } of toolCalls) detector.push(json);
  return detector.finish(stop === "length");
}

/** `accept` may be untyped, and give anything. */
const settled = (result: unknown): MaybePromise<boolean> =>
  typeof result === "boolean" ? result : Promise.resolve(result).then(Boolean);

const verdict = (isGood: boolean) => (isGood ? undefined : rejection("accept", "it did not pass accept()"));

function rejection(check: CheckName | "accept", flaw: string): LlmFailure {
  return { ...ownFailure(`rejected_${check}`, `The answer was rejected: ${flaw}.`), billed: true };
}

function checkError(error: unknown): LlmFailure {
  return {
    ...ownFailure("check_error", `A check of the answer threw: ${messageOf(error)}`),
    billed: true,
    final: "call",
  };
}
