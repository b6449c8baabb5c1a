/** One event of a stream. */
export interface StreamEvent {
  readonly name: string | undefined;
  readonly data: string;
  /** It was not framed as an event. Some providers report errors so; anything else is damage. */
  readonly bare: boolean;
  /** Its `position`. */
  readonly start: number;
}

/** Cuts a byte stream after whole events, so that what is passed on never ends in the middle of one. */
export interface Framer {
  readonly heldBytes: number;
  /** The events that this chunk completes, as they came. */
  push(chunk: Uint8Array): Uint8Array | undefined;
}

/** Reads through some whole events. */
export interface EventCursor {
  /** Where the next event begins. */
  readonly position: number;
  next(): StreamEvent | undefined;
  /** Steps over the next event if a sticky pattern matches it, and gives what the pattern captured. */
  skip(pattern: RegExp): string | undefined;
  /** The bytes between two positions, or from one to the end. */
  slice(from: number, to?: number): Uint8Array;
}

/** How an API's streams are divided into events. */
export interface Framing {
  readonly contentType: string;
  /** Shows that a stream lives, and means nothing to its reader. */
  readonly keepAlive: Uint8Array;
  /** Completes a last event that a server left open. */
  readonly terminator: Uint8Array;
  framer(): Framer;
  read(events: Uint8Array): EventCursor;
  write(event: Pick<StreamEvent, "name" | "data">): Uint8Array;
}
