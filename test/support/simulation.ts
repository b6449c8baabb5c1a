import { retrySettings, targetSettings } from "../../src/config/defaults.js";
import { Gate } from "../../src/core/gate/gate.js";
import { Call } from "../../src/core/loop/call.js";
import { interrupted } from "../../src/core/loop/outcome.js";
import { Pacer } from "../../src/core/pacing/pacer.js";
import { onlyAttempt } from "../../src/core/settings.js";
import { VirtualClock } from "./virtual-clock.js";

export const ok = (ms = 1000) => ({ verdict: "ok", ms });
export const refused = (more = {}) => ({ verdict: "transient", ms: 20, ...more });
export const throttled = (retryAfterMs?) => ({ verdict: "throttled", ms: 20, retryAfterMs });
export const hang = () => ({ verdict: "ok", ms: Infinity });

/** The bare loop on a virtual clock. A target's `behave()` gives each attempt's outcome and how long it takes. */
export class Simulation {
  calls = [];
  health = [];

  constructor(seed = 1) {
    this.clock = new VirtualClock(seed);
  }

  target(name, behave, { rank = 0, paced = false, ...options } = {}) {
    const { timeouts, breaker, limits } = targetSettings(options);
    const gate = new Gate(this.clock, (event) => this.health.push(event), paced ? new Pacer() : undefined);
    const attemptTimeouts = onlyAttempt(timeouts.attempt ?? Infinity);
    return { name, rank, gate, breaker, limits, timeouts: attemptTimeouts, behave, starts: [], running: 0, peak: 0 };
  }

  call(targets, { retry, suits, prepare: preparing, timeoutMs = Infinity, priority = 0, signal, ...terms } = {}) {
    const { clock } = this;
    const result = {
      endings: [],
      startedAt: clock.time,
      get attempts() {
        return call.attempts;
      },
    };
    const ready = { kind: "ready", work: (attempt) => this.#work(attempt) };
    const job = {
      prepare: (target) => preparing?.(target, ready) ?? ready,
      suits,
      attemptEnded() {},
      finish(ending) {
        result.endings.push(ending);
        result.tookMs = clock.time - result.startedAt;
        result.ok = call.last?.outcome.verdict === "ok";
        result.path = call.attempts.map(({ target }) => target.name).join("");
      },
    };
    const call = new Call(job, { clock, retry: retrySettings(retry), targets, timeoutMs, ...terms }, signal, priority);
    this.calls.push(result);
    call.start();
    return result;
  }

  /** Steady traffic, run to its end. */
  traffic(targets, { perSecond = 30, seconds = 20, ...options } = {}) {
    for (let sent = 0; sent < perSecond * seconds; sent++) {
      this.call(targets, options);
      this.clock.advance(1000 / perSecond);
    }
    this.clock.advance();
    const times = this.calls.map(({ tookMs }) => tookMs).sort((a, b) => a - b);
    const answered = this.calls.filter((call) => call.ok).length;
    return {
      lost: this.calls.length - answered,
      wasted: targets.reduce((sum, { starts }) => sum + starts.length, -answered),
      percentile: (share) => times[Math.floor(share * times.length)],
    };
  }

  #work(attempt) {
    const { clock } = this;
    const { target } = attempt;
    let timer;
    return {
      start() {
        target.starts.push(clock.time);
        target.peak = Math.max(target.peak, ++target.running);
        attempt.sent();
        const { ms, readings, ...outcome } = target.serve?.(target.load) ?? target.behave();
        const end = () => {
          target.running--;
          if (readings) target.gate.limitsRead(attempt.permit, readings(), clock.time);
          attempt.settle(outcome.verdict === "ok" ? outcome : { reason: "error", ...outcome });
        };
        if (ms === 0) end();
        else if (ms !== Infinity) timer = clock.in(ms, end);
      },
      stop(interruption) {
        target.running--;
        clock.cancel(timer);
        return interrupted(interruption);
      },
    };
  }
}
