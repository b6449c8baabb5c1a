import * as v from "valibot";
import { ERROR_NAMES, FAULT_POINTS, FAULTS, type ReceivedRequest, type Reply } from "./types.js";
import { between, integer, parse } from "./validation.js";

/** The longest that a timer can wait. */
const milliseconds = between(0, 2 ** 31 - 1);
const headers = v.record(
  v.pipe(v.string(), v.regex(/^[\w!#$%&'*+.^`|~-]+$/, "not a header name")),
  v.pipe(v.string(), v.regex(/^[\t -~\x80-\xff]*$/, "not a header value")),
);
const TOKEN_COUNTS = ["inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens", "reasoningTokens"] as const;

const replySchema = v.partial(
  v.strictObject({
    text: v.string(),
    toolCalls: v.array(v.object({ name: v.string(), input: v.object({}) })),
    thinking: v.string(),
    stop: v.picklist(["end", "length", "refusal"]),
    usage: v.strictObject(v.entriesFromList(TOKEN_COUNTS, v.optional(integer(0)))),
    delayMs: milliseconds,
    durationMs: milliseconds,
    headers,
    error: v.picklist(ERROR_NAMES),
    retryAfterMs: v.number(),
    fault: v.picklist(FAULTS),
    at: v.picklist(FAULT_POINTS),
    raw: v.strictObject({
      status: v.optional(between(200, 999)),
      headers: v.optional(headers),
      body: v.nonOptional(v.unknown()),
    }),
  }),
);

/** A misspelt fault would otherwise be a healthy answer, and the test that relied on it would pass for nothing. */
function checked(reply: Reply): Reply {
  parse(replySchema, reply, ({ kind, path, detail }) => {
    throw new TypeError(
      `Invalid reply at ${path.join(".") || "its top"}: ${kind === "invalid" ? detail : `${kind} key`}`,
    );
  });
  return reply;
}

/** The replies to come: those in the queue, then the standing one. */
export class Script {
  readonly #queue: Reply[] = [];
  #standing: (request: ReceivedRequest) => Reply = () => ({});
  #standingRaw: Reply | undefined;

  enqueue(replies: Reply[]): void {
    this.#queue.push(...replies.map(checked));
  }

  setStanding(reply: Reply | ((request: ReceivedRequest) => Reply)): void {
    if (typeof reply !== "function") checked(reply);
    this.#standingRaw = "raw" in reply ? reply : undefined;
    this.#standing = typeof reply === "function" ? (request) => checked(reply(request)) : () => reply;
  }

  /** For a request to a batch API. Any other standing reply is meant for the batch's lines. */
  get forBatchApi(): Reply | undefined {
    return this.#queue[0] ?? this.#standingRaw;
  }

  standing(request: ReceivedRequest): Reply {
    return this.#standing(request);
  }

  peek(request: ReceivedRequest): Reply {
    return this.#queue[0] ?? this.#standing(request);
  }

  advance(): void {
    this.#queue.shift();
  }
}
