import { text } from "../../util/json.js";
import type { AnswerEvent, StopReason } from "./answer.js";
import { cannotCarry } from "./codec.js";
import { PORTABLE_ID, randomId } from "./ids.js";
import { checkSafeNumbers, parseInput, unknownKind } from "./shape.js";

/** A tool call whose input is still arriving. */
export interface CallInProgress {
  readonly id: string;
  readonly name: string;
  readonly reasoning: string;
  json: string;
}

/** What an API's reader tells of an answer, in the order in which it comes. */
export type AnswerSink = Pick<AnswerBuilder, "text" | "reasoning" | "search" | "refusal" | "call" | "input" | "other">;

type Piece = CallInProgress | Extract<AnswerEvent, { type: "text" | "search" }>;

/** Such as `call_0`, which some servers use again in every answer. Anthropic refuses a history with an id twice. */
const COUNTED_ID = /^\D{0,10}\d{1,3}$/;

/**
 * Puts an answer's content in an order that every API can stream: one tool call at a time, each a whole JSON object.
 * Content passes straight through, unless it arrives in the middle of a call's input.
 */
export class AnswerBuilder {
  #ready: AnswerEvent[] = [];
  #current: CallInProgress | undefined;
  readonly #waiting = new Set<Piece>();
  readonly #ids = new Set<string>();
  #refused = false;
  #reasoning = "";

  text(piece: unknown): void {
    const words = text(piece);
    if (words !== undefined) this.#enqueue({ type: "text", text: words });
  }

  reasoning(piece: unknown): void {
    this.#reasoning += text(piece) ?? "";
  }

  search(query: unknown): void {
    this.#enqueue({ type: "search", query: text(query) ?? "" });
  }

  /** A part that the neutral form has no place for. */
  other(place: string, kind: unknown): void {
    unknownKind(place, kind);
  }

  /** The model refused, with this text if any. */
  refusal(piece?: unknown): void {
    this.#refused = true;
    this.text(piece);
  }

  call(givenId: unknown, name: unknown): CallInProgress {
    const given = text(givenId) ?? "";
    const id =
      PORTABLE_ID.test(given) && !COUNTED_ID.test(given) && !this.#ids.has(given) ? given : `call_${randomId()}`;
    const call = {
      id,
      name: text(name) ?? cannotCarry("a tool call with no name"),
      reasoning: this.#reasoning,
      json: "",
    };
    this.#reasoning = "";
    this.#ids.add(id);
    this.#enqueue(call);
    return call;
  }

  input(call: CallInProgress | undefined, piece: unknown): void {
    const json = typeof piece === "object" && piece !== null ? JSON.stringify(checkSafeNumbers(piece)) : text(piece);
    if (json === undefined) return;
    if (!call) cannotCarry("tool input outside a call");
    call.json += json;
    if (call === this.#current) this.#ready.push({ type: "toolInput", json });
    else if (!this.#waiting.has(call) && json.trim() !== "") notJson();
  }

  /** The events that have become ready since the last time. */
  take(): AnswerEvent[] {
    const ready = this.#ready;
    this.#ready = [];
    return ready;
  }

  get refused(): boolean {
    return this.#refused;
  }

  /** Releases what was waiting. Returns why the answer stopped, which some servers get wrong after a tool call. */
  finish(reported: StopReason): StopReason {
    const cutShort = reported === "length" || reported === "refusal";
    for (const piece of this.#waiting) {
      if (!this.#closeCurrent()) return cutShort ? reported : notJson();
      this.#begin(piece);
    }
    if (cutShort) return reported;
    if (!this.#closeCurrent()) notJson();
    if (this.#ids.size > 0) return "tool_use";
    return reported === "tool_use" ? "end" : reported;
  }

  #enqueue(piece: Piece): void {
    const isFree = this.#waiting.size === 0 && this.#current?.json !== "" && this.#closeCurrent();
    if (isFree) this.#begin(piece);
    else this.#waiting.add(piece);
  }

  #begin(piece: Piece): void {
    if ("type" in piece) {
      this.#ready.push(piece);
      return;
    }
    this.#current = piece;
    const { id, name, reasoning } = piece;
    this.#ready.push({ type: "toolCall", id, name, ...(reasoning && { reasoning }) });
    if (piece.json !== "") this.#ready.push({ type: "toolInput", json: piece.json });
  }

  /** False if its input is not whole. */
  #closeCurrent(): boolean {
    if (!this.#current) return true;
    if (!parseInput(this.#current.json)) return false;
    if (this.#current.json.trim() === "") this.input(this.#current, "{}");
    this.#current = undefined;
    return true;
  }
}

function notJson(): never {
  cannotCarry("a tool call whose input is not a JSON object");
}
