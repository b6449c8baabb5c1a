// Prints what the dashboard costs the gateway. Run `npm run build` first.
import { History } from "../dist/gateway/dashboard/history.js";
import { loggedCall } from "../dist/gateway/logged-call.js";

const CALLS = 1_000_000;
const CALLS_PER_SECOND = 1000;

const attempt = (target, verdict, reason) => ({ target, verdict, reason, offsetMs: 0, waitMs: 0, durationMs: 300 });
const KINDS = {
  "answered at once": [attempt("a/model", "ok")],
  "rescued at its third attempt": [
    attempt("a/model", "transient", "overloaded"),
    attempt("a/model", "transient", "overloaded"),
    attempt("b/model", "ok"),
  ],
};

for (const [kind, attempts] of Object.entries(KINDS)) {
  const history = new History();
  const usage = { inputTokens: 500, outputTokens: 100 };
  const record = {
    id: "id",
    outcome: "ok",
    tenant: "default",
    target: "a/model",
    usage,
    attempts,
    skipped: [],
    waits: [],
    tags: {},
  };
  const start = Date.now();
  const before = process.cpuUsage();
  for (let call = 0; call < CALLS; call++) {
    record.startedAt = start + (1000 * call) / CALLS_PER_SECOND;
    record.durationMs = 300 + (call % 700);
    record.costUsd = 0.003;
    for (const attempt of attempts) history.addAttempt(attempt, record.startedAt);
    history.addCall(loggedCall(record), record.startedAt);
  }
  const { user, system } = process.cpuUsage(before);
  console.log(`A call ${kind}: ${((user + system) / CALLS).toFixed(2)} µs of CPU`);
}
