import { text } from "../../util/json.js";
import type { AnswerContents, StopReason } from "../neutral/answer.js";
import type { AnswerSink, CallInProgress } from "../neutral/answer-builder.js";

/** Gathers an answer for its checks. Unlike a translation it refuses nothing, since judging is for them. */
export class ContentsCollector implements AnswerSink {
  readonly #onOutput: ((piece: string) => void) | undefined;
  readonly #calls: CallInProgress[] = [];
  #text = "";
  #hasRefused = false;

  /** `onOutput` is given each piece of text, of a tool's input and of plain reasoning. */
  constructor(onOutput?: (piece: string) => void) {
    this.#onOutput = onOutput;
  }

  text(piece: unknown): void {
    this.#text += this.#output(piece);
  }

  reasoning(piece: unknown): void {
    this.#output(piece);
  }

  refusal(piece?: unknown): void {
    this.#hasRefused = true;
    this.text(piece);
  }

  call(_id: unknown, name: unknown): CallInProgress {
    const call = { id: "", name: text(name) ?? "", reasoning: "", json: "" };
    this.#calls.push(call);
    return call;
  }

  input(call: CallInProgress | undefined, piece: unknown): void {
    if (call) call.json += this.#output(typeof piece === "object" && piece !== null ? JSON.stringify(piece) : piece);
  }

  search(): void {}

  other(): void {}

  finish(reported: StopReason | undefined): AnswerContents {
    const endsTurn = reported === "end" || reported === "stop_sequence" || reported === "tool_use";
    const stop = endsTurn ? (this.#calls.length > 0 ? "tool_use" : "end") : reported;
    return { text: this.#text, toolCalls: this.#calls, stop: this.#hasRefused ? "refusal" : stop };
  }

  #output(piece: unknown): string {
    const words = text(piece) ?? "";
    this.#onOutput?.(words);
    return words;
  }
}
