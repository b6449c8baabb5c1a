const TOKENS_PER_SECOND = 80;
const DELTAS = 6;
/** Of an answer's time, the share that passes before its first content. */
const FIRST_CONTENT = 0.15;

/** The pieces of the right answer to a call. A longer answer has more text. */
export function piecesOf({ index, seconds }) {
  const filler = "sail ".repeat(Math.ceil(seconds));
  return Array.from({ length: DELTAS }, (_, piece) => `${index}.${piece} ${filler}`);
}

/** One response, played to a transport's `Receiver` on the virtual clock. Times are in seconds from its request. */
export class Reply {
  headers = {};
  #timers = [];
  #work;

  constructor({ clock, dialect, receiver, call, seconds, cap = Infinity }) {
    Object.assign(this, { clock, dialect, receiver, call, seconds, cap, isStream: call.isStream });
  }

  /** The tokens that the provider bills: it works until the answer ends or its connection is closed. */
  get billedTokens() {
    if (!this.#work) return 0;
    const { tokens, from, ms } = this.#work;
    return tokens * Math.min(1, ((this.abortedAt ?? Infinity) - from) / ms);
  }

  abort() {
    this.abortedAt ??= this.clock.time;
    for (const timer of this.#timers) this.clock.cancel(timer);
  }

  whole(seconds, status, body, headers) {
    this.#at(seconds, () => {
      this.#head(status, { "content-type": "application/json", ...headers });
      this.#say(body);
      if (this.abortedAt === undefined) this.receiver.onEnd();
    });
  }

  error(status, retryAfter, seconds = 0.02) {
    const headers = retryAfter && { "retry-after": String(retryAfter) };
    this.whole(seconds, status, JSON.stringify(this.dialect.error(status)), headers);
  }

  fail(seconds, error) {
    this.#at(seconds, () => this.receiver.onError(error));
  }

  open(seconds) {
    this.#at(seconds, () => {
      this.#head(200, { "content-type": "text/event-stream" });
      this.#say(this.dialect.opening);
    });
  }

  pingEvery(seconds) {
    this.#at(seconds, () => {
      this.pingEvery(seconds);
      this.#say(this.dialect.ping);
    });
  }

  /** `wait` and `pace` multiply the time before the first content and after it. */
  answer({ after = 0, wait = 1, pace = 1, isEmpty = false, breaksWith, breaksAt } = {}) {
    const { dialect, call } = this;
    const whole = Math.ceil(TOKENS_PER_SECOND * call.seconds);
    const share = Math.min(1, this.cap / whole);
    const first = after + wait * (call.hidden ?? FIRST_CONTENT) * this.seconds * share;
    const end = first + (isEmpty ? 0 : pace * (1 - (call.hidden ?? FIRST_CONTENT)) * this.seconds * share);
    const tokens = isEmpty ? 0 : Math.min(whole, this.cap);
    const pieces = isEmpty ? [] : piecesOf(call).slice(0, share < 1 ? 1 : undefined);
    this.#work = { tokens, from: this.clock.time, ms: 1000 * end };
    if (breaksWith) this.fail(breaksAt ?? (first + end) / 2, breaksWith);
    if (!this.isStream) return this.whole(end, 200, JSON.stringify(dialect.whole(pieces.join(""), tokens)));
    this.open(Math.min(first, after + 0.05));
    pieces.forEach((piece, index) => {
      this.#at(first + ((end - first) * index) / DELTAS, () => this.#say(dialect.delta(piece)));
    });
    this.#at(end, () => {
      this.#say(dialect.closing(tokens));
      if (this.abortedAt === undefined) this.receiver.onEnd();
    });
  }

  #at(seconds, act) {
    this.#timers.push(this.clock.in(1000 * seconds, act));
  }

  #head(status, headers) {
    this.receiver.onHead({ status, statusText: "", headers: { ...this.headers, ...headers } });
  }

  #say(text) {
    if (this.abortedAt === undefined) this.receiver.onData(Buffer.from(text));
  }
}
