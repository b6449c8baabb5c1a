import type { JsonObject } from "../../util/json.js";
import type { HeaderMap } from "../failure.js";
import type {
  AnswerContents,
  AnswerEvent,
  ContentsReader,
  EventDecoder,
  EventEncoder,
  Resumption,
  StopReason,
} from "./answer.js";
import type { DroppedSettings } from "./fit-settings.js";
import type { Prompt } from "./prompt.js";

/**
 * A request or an answer cannot be carried faithfully. The message is the reason that goes on the record: it names a
 * field or a kind, and never quotes content.
 */
export class Untranslatable extends Error {
  override readonly name = "Untranslatable";
  /** The field that stands in the way, where it is one field. */
  readonly field: string | undefined;

  constructor(message: string, field?: string) {
    super(message);
    this.field = field;
  }
}

export function cannotCarry(what: string, field?: string): never {
  throw new Untranslatable(`${what} cannot be carried`, field);
}

const SIGNATURE_REFUSED = /signature|encrypted.content|thinking.{0,40}block|Item with id 'rs_/i;

/** Whether the text of a refusal, in any of the APIs, may be about what `withoutSignatures` removes. */
export const refusesSignatures = (refusal: string): boolean => SIGNATURE_REFUSED.test(refusal);

const SIGNATURE_INVALID = /(invalid|corrupted).{0,20}signature|signature.{0,20}not valid|encrypted.content/i;

/** Whether it finds fault with a signature that is there. One that is missing may be wanted only in this turn. */
export const findsSignatureInvalid = (refusal: string): boolean => SIGNATURE_INVALID.test(refusal);

export interface Destination {
  readonly model: string;
  readonly stream: boolean;
  /** A server that speaks Chat Completions but is not OpenAI. */
  readonly compatible: boolean;
  /** An id for the conversation, where the caller has named one. */
  readonly conversation?: string | undefined;
}

export interface WrittenRequest {
  readonly body: JsonObject;
  readonly headers: Record<string, string>;
  /** Every hint left out, the prompt's own included. */
  readonly dropped: readonly string[];
}

/** The JSON Schemas that a request holds its answer to. */
export interface DeclaredSchemas {
  /** Absent unless the text must be JSON. */
  readonly output: JsonObject | undefined;
  /** Of each tool's input, by its name. */
  readonly tools: ReadonlyMap<unknown, JsonObject>;
  /** The request also offers tools that it does not name. */
  readonly hasUnnamedTools?: boolean;
}

export interface Fit {
  /** A merge patch. */
  readonly patch: JsonObject;
  readonly dropped: readonly string[];
}

/** Serves the checks of an answer, and reads even what cannot be carried. */
export interface AnswerInspector {
  /** `undefined` for a reason that leaves no usable answer. */
  stopOf(reason: string): StopReason | undefined;
  schemasIn(request: JsonObject): DeclaredSchemas;
  /** One for each choice. */
  contentsOf(answer: JsonObject): AnswerContents[];
  /** `listen` makes a listener for each choice, which is given each piece that the model writes there. */
  contentsReader(listen?: () => (piece: string) => void): ContentsReader;
}

/**
 * One wire API, to and from the neutral form. Whatever reads or writes may throw `Untranslatable`. A `request` is the
 * caller's body, and a patch is a JSON merge patch to it.
 */
export interface Codec extends AnswerInspector {
  readRequest(body: JsonObject, headers: HeaderMap): Prompt;
  writeRequest(prompt: Prompt, to: Destination): WrittenRequest;
  readAnswer(body: JsonObject): AnswerEvent[];
  writeAnswer(events: readonly AnswerEvent[], request: JsonObject): JsonObject;
  decoder(): EventDecoder;
  encoder(request: JsonObject): EventEncoder;

  /**
   * Takes up a broken stream, given the parsed data of every event that the caller has had. `undefined` unless the
   * break was in plain text: not before it, nor in thinking, a tool call, structured output or one of several choices.
   */
  resume(request: JsonObject, sent: readonly unknown[]): Resumption | undefined;
  /** A patch that appends an assistant turn and then a user turn. */
  appendTurns(request: JsonObject, assistantText: string, userText: string): JsonObject;
  /** A patch that removes the reasoning that another model or account signed, or `undefined` when there is none. */
  withoutSignatures(request: JsonObject): JsonObject | undefined;
  /** Suits a request to another model of the same API. Throws where that would change its meaning. */
  fitTo(request: JsonObject, to: Destination): Fit;
  /** The request with the schemas that this other model would refuse rewritten, or else the request itself. */
  fitSchemas(request: JsonObject, model: string, dropped: DroppedSettings): JsonObject;
  /** Whether this other model of the same API lacks so much that the request must be translated for it. */
  outgrows?(request: JsonObject, model: string): boolean;
  /**
   * A patch that makes what our encoder wrote in an earlier turn acceptable to a real provider. Called on every
   * request, so it must be cheap where there is nothing to do.
   */
  repairHistory?(request: JsonObject): JsonObject | undefined;
}
