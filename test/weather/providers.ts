import { DIALECTS } from "./dialects.js";
import { FAULTS } from "./faults.js";
import { luck } from "./luck.js";
import { Reply } from "./reply.js";

/** Node's `fetch` gives up on a body that is silent for this long. */
const BODY_TIMEOUT_MS = 300_000;

/** A weather's targets. Nothing is sent anywhere: they stand in for the transport, or for `fetch`. */
export class Providers {
  /** Every request: its `call`, its target's `name`, when it came, and its `reply`. */
  requests = [];

  constructor({ seed, sdk, pool, backup }, calls, clock) {
    Object.assign(this, { seed, calls, clock });
    this.targets = [...pool, ...(backup ? [backup] : [])].map((target, index) => ({
      api: sdk,
      ...target,
      index,
      name: index === pool.length ? "backup" : `primary${index || ""}`,
      origin: `http://127.0.0.1:${9001 + index}`,
      tries: new Map(),
      bucket: { level: target.limit?.burst, at: 0 },
    }));
  }

  exchange = ({ origin, body }, receiver) => {
    let reply;
    const send = () => {
      receiver.onSent?.();
      reply = this.#serve(origin, typeof body === "string" ? body : Buffer.from(body).toString(), receiver);
    };
    return { send, resume() {}, abort: () => reply?.abort() };
  };

  fetch = (url, { body, signal }) =>
    new Promise((resolve, reject) => {
      let stream;
      let idle;
      const heard = () => {
        this.clock.cancel(idle);
        idle = this.clock.in(BODY_TIMEOUT_MS, () => onError(new TypeError("terminated")));
      };
      const onError = (error) => {
        reply.abort();
        if (stream) stream.error(error);
        else reject(error);
      };
      const start = (controller) => {
        stream = controller;
        heard();
      };
      const reply = this.#serve(new URL(url).origin, body, {
        onHead: (head) => resolve(new Response(new ReadableStream({ start, cancel: () => reply.abort() }), head)),
        onData: (chunk) => {
          heard();
          stream.enqueue(chunk);
        },
        onEnd: () => {
          this.clock.cancel(idle);
          stream.close();
        },
        onError,
      });
      signal.addEventListener("abort", () => onError(signal.reason));
    });

  #serve(origin, body, receiver) {
    const { clock, seed } = this;
    const target = this.targets.find((known) => known.origin === origin);
    const call = this.calls[/Question (\d+)/.exec(body)[1]];
    const tries = target.tries.get(call) ?? 0;
    target.tries.set(call, tries + 1);
    const draw = (what) => luck(seed, call.index, target.index, tries, what);
    const seconds = call.seconds * (target.slowness ?? 1) * (0.95 + 0.1 * draw(-1));
    const cap = call.cap === undefined ? undefined : /"max_\w*tokens":(\d+)/.exec(body)?.[1];
    const reply = new Reply({ clock, dialect: DIALECTS[target.api], receiver, call, seconds, cap: cap && Number(cap) });
    this.requests.push({ call, name: target.name, at: clock.time, reply });

    const second = clock.time / 1000;
    const spell = target.spells?.find(
      ({ from = 0, to = Infinity, share = 1 }, index) => second >= from && second < to && draw(index) < share,
    );
    if (spell) FAULTS[spell.fault](reply, spell);
    else if (second < (target.limit?.to ?? (target.limit ? Infinity : 0)) && this.#throttles(target, reply))
      return reply;
    else if (call.poison && !target.takesPoison) reply.error(call.poison);
    else reply.answer();
    return reply;
  }

  #throttles({ limit: { perMinute, burst, headers, retryAfter }, bucket }, reply) {
    const level = Math.min(burst, bucket.level + ((this.clock.time - bucket.at) * perMinute) / 60_000);
    const isOver = level < 1;
    Object.assign(bucket, { level: isOver ? level : level - 1, at: this.clock.time });
    if (headers) reply.headers = reply.dialect.limitHeaders(perMinute, Math.floor(bucket.level));
    if (isOver) reply.error(429, retryAfter && Math.ceil(((1 - level) * 60) / perMinute));
    return isOver;
  }
}
