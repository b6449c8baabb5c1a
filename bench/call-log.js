// Fills a call log with a million calls, and times searches. After `npm run build`: node bench/call-log.js STORE [CALLS]
// STORE is an empty folder or a redis:// URL with an unused prefix.
import { findCall, findCalls } from "../dist/store/call-log/search.js";
import { CallLogWriter } from "../dist/store/call-log/writer.js";
import { openGatewayStore } from "../dist/store/gateway/index.js";

const [place, calls = 1_000_000] = process.argv.slice(2);
const store = openGatewayStore(place);
const writer = new CallLogWriter(store.log, { bytes: Infinity, keepMs: 1e12, keepFailedMs: 1e12 });
const first = Date.now() - 100 * calls;

/** Two large tenants that have no model or tag in common, and 50,000 small ones. */
function callAt(at) {
  const tenant = at % 10 === 9 ? `small-${at % 500_000}` : `large-${at % 2}`;
  const model = `model-${at % 8}`;
  const target = `provider-${at % 3}/${model}`;
  const attempt = {
    number: 1,
    target,
    verdict: "ok",
    status: 200,
    requestId: "r".repeat(28),
    offsetMs: 0,
    durationMs: 900,
  };
  return {
    ...{ id: crypto.randomUUID(), startedAt: first + 100 * at, outcome: "ok", fate: at % 997 ? "direct" : "failed" },
    ...{ status: 200, tenant, tags: { feature: `f${at % 2}` }, model, target, api: "chat", stream: false },
    ...{ durationMs: 900, inputTokens: 500, outputTokens: 100, costUsd: 0.003, attempts: [attempt], waits: [] },
  };
}

let oldest;
const before = process.cpuUsage();
for (let at = 0; at < calls; at++) {
  const call = callAt(at);
  oldest ??= call.id;
  writer.add(call);
  if (at % 2000 === 1999) await writer.flush();
}
await writer.close();
const { user, system } = process.cpuUsage(before);
const { bytes } = await store.log.usage();
console.log(`${((user + system) / calls).toFixed(0)} µs of CPU and ${Math.round(bytes / calls)} bytes a call`);

async function time(name, search) {
  const startedAt = performance.now();
  const found = await search();
  console.log(
    `${(performance.now() - startedAt).toFixed(1).padStart(7)} ms  ${String(found).padStart(2)} found  ${name}`,
  );
}
await time("by id", async () => Number(Boolean(await findCall(store.log, oldest))));
for (const filter of [
  {},
  { tenant: "small-9" },
  { outcome: "failed", target: "provider-1/model-3" },
  { tenant: "large-0", model: "model-1" },
  { tenant: "large-0", tag: "feature=f1" },
  { tenant: "large-1", tag: "feature=f1", outcome: "failed", to: first + 50 * calls },
])
  await time(JSON.stringify(filter), async () => (await findCalls(store.log, filter, 25)).calls.length);
await store.close();
