import type { Usage } from "../usage.js";

export type StopReason = "end" | "stop_sequence" | "length" | "tool_use" | "refusal";

/**
 * An answer in no API's form, as the events of its stream: one `start`, any content, one `end`. Thinking is no part of
 * it, since it means nothing to another model.
 */
export type AnswerEvent =
  | { readonly type: "start"; readonly id: string; readonly model: string; readonly usage?: Usage | undefined }
  | { readonly type: "text"; readonly text: string }
  /** `reasoning` is the plain thinking that led to it, which some hosts want back. No caller is given it. */
  | { readonly type: "toolCall"; readonly id: string; readonly name: string; readonly reasoning?: string }
  /** The provider has searched the web. */
  | { readonly type: "search"; readonly query: string }
  /** A piece of the JSON input of the latest tool call. */
  | { readonly type: "toolInput"; readonly json: string }
  /** `model` is the one that finished an answer which another attempt began. */
  | {
      readonly type: "end";
      readonly stop: StopReason;
      readonly usage: Usage | undefined;
      readonly model?: string | undefined;
    };

/** What an answer says, however badly. Whatever is neither text nor a call to the caller's tools is left out. */
export interface AnswerContents {
  readonly text: string;
  readonly toolCalls: readonly { readonly name: string; readonly json: string }[];
  /** Absent for a reason that has no equal in other APIs. */
  readonly stop: StopReason | undefined;
  /** The provider has itself found a call or the output to be malformed, and left it out. */
  readonly isMalformed?: boolean;
}

/** Gathers the contents of one stream. */
export interface ContentsReader {
  /** `data` is one event's parsed JSON. */
  read(data: unknown): void;
  /** One for each choice. */
  finish(): AnswerContents[];
}

/** Reads one API's stream. It does not detect errors or an incomplete stream: the stream guard does. */
export interface EventDecoder {
  /** `data` is one event's parsed JSON. Never gives the `end`. */
  decode(data: unknown): readonly AnswerEvent[];
  /** In place of `decode`, for an event that is known to hold nothing but this text. */
  text(words: string): readonly AnswerEvent[];
  /** Called once the answer is known to be whole: whatever was held back, and the `end`. */
  finish(): readonly AnswerEvent[];
}

/** Writes one API's stream. */
export interface EventEncoder {
  /** The SSE text for this event, which is empty while the format makes it wait. */
  encode(event: AnswerEvent): string;
}

/** A broken stream that can be resumed. */
export interface Resumption {
  /** All the text that the caller has been given. */
  readonly text: string;
  /** Continues from the event where the stream broke. It is given no `start`. */
  readonly encoder: EventEncoder;
}
