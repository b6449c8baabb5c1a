import assert from "node:assert/strict";
import { readAnswer } from "./dialects.js";
import { PRICES } from "./settings.js";

export const nanos = (usd: number) => Math.round(usd * 1e9);
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

/** Throws unless what the caller heard, what was recorded and what the providers served all agree. */
export function audit(call, recordsOfAllCallers) {
  const { records, heard, served } = call;
  const allAttempts = recordsOfAllCallers.flatMap(({ attempts }) => attempts);
  assert.ok(served.length <= allAttempts.length, "every request is an attempt on a record");
  const neverArrived = call.door === "gateway" && heard.left && heard.status === undefined;
  if (neverArrived && records.length === 0) return;
  assert.equal(records.length, 1, "a call has one record");
  auditEnding(heard, records[0]);
  if (heard.status === 200 && (call.stream || !heard.left)) auditAnswer(call);
  if (["hit", "stale"].includes(records[0].cache)) auditReuse(records[0], recordsOfAllCallers);
  auditBill(records[0], served, allAttempts);
}

function auditReuse({ cache, tenant, costUsd, savedUsd }, others) {
  const paid = others
    .flatMap((other) => (other.tenant === tenant ? other.attempts : []))
    .filter(({ verdict }) => verdict === "ok");
  assert.ok(paid.length > 0, "an answer is reused only by the tenant that paid for it");
  if (cache !== "hit") return;
  assert.equal(costUsd, 0, "a hit is free");
  assert.ok(
    paid.some((attempt) => attempt.costUsd === savedUsd),
    "a hit saves what its answer cost",
  );
}

function auditEnding({ id, status, error, left }, record) {
  if (status !== undefined) assert.deepEqual([record.id, record.status], [id, status], "the record is this call's");
  if (left) return;
  assert.notEqual(status, undefined, "a caller who stays gets a response");
  assert.equal(record.outcome, status === 200 && !error ? "ok" : "failed", "the record tells what the caller saw");
}

function auditAnswer(call) {
  const { heard, words, toolInput, dialect } = call;
  const isPartial = heard.left || heard.error !== undefined;
  const { text, input, openings, closings } = readAnswer(call, heard.body, isPartial);
  const whole = { text: words.join(" "), input: JSON.stringify(toolInput) ?? "" };
  if (isPartial) {
    const expected = { text: whole.text.slice(0, text.length), input: whole.input.slice(0, input.length) };
    assert.deepEqual({ text, input }, expected, "a broken answer is the start of the right one");
    assert.ok(openings <= 1, "a stream opens once");
    return;
  }
  assert.deepEqual({ text, input }, whole, "an answer is whole, and its own caller's");
  if (call.stream)
    assert.deepEqual([openings, closings], [dialect.hasNoOpening ? 0 : 1, 1], "a stream opens and closes once");
}

function auditBill(record, served, allAttempts) {
  const { attempts } = record;
  assert.equal(nanos(record.costUsd), sum(attempts.map(({ costUsd }) => nanos(costUsd))), "a call costs its attempts");
  const exact = attempts.filter(({ estimated }) => !estimated);
  assert.equal(record.estimated, exact.length < attempts.length, "one estimate marks the record");

  const servedTo = (attempt) => served.find(({ id }) => id === attempt.requestId);
  for (const attempt of exact) {
    const usage = reportedUsage(servedTo(attempt), attempt);
    assert.deepEqual(attempt.usage, usage, "an attempt's usage is the provider's");
    assert.equal(nanos(attempt.costUsd), usage ? priceOf(usage, attempt.target) : 0, "an attempt costs its usage");
  }
  const unheard = served.filter(
    ({ id, request }) => request.usage && !allAttempts.some(({ requestId }) => requestId === id),
  );
  const guessed = allAttempts.filter(({ requestId, estimated }) => !requestId && estimated);
  assert.ok(unheard.length <= guessed.length, "an answer that we never heard is charged as an estimate");

  if (record.outcome !== "ok" || record.estimated || (record.cache ?? "miss") !== "miss") return;
  const winner = servedTo(attempts.find(({ verdict }) => verdict === "ok"));
  const isContinued = /word\d+x/.test(winner.request.raw.toString());
  if (!isContinued) assert.deepEqual(record.usage, winner.request.usage, "a record's usage is its answer's");
}

/** An error before any content is free, but for the input that a Messages stream has counted in its opening. */
function reportedUsage(served, attempt) {
  const usage = served?.request.usage;
  if (usage && showsNoModel(served)) return undefined;
  if (!usage || !served.reply.error) return usage;
  const { api } = served.request;
  if (api === "messages" && served.reply.at !== "headers") return { ...usage, outputTokens: 1 };
  return served.reply.at === "midway" && attempt.usage === undefined ? usage : undefined;
}

/** A reply that ends, or is garbage, before any byte of a model's. Only streams open with events, and not Gemini's. */
function showsNoModel({ reply: { fault, at }, request: { api, stream } }) {
  const isAtStart = at !== "midway" && (at !== "opening" || !stream || api === "gemini");
  return (fault === "end" || fault === "malformed") && isAtStart;
}

function priceOf({ inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens }, target) {
  const { input, output, cacheRead, cacheWrite } = PRICES[target.split("/")[1]];
  const fresh = inputTokens - cacheReadTokens - cacheWriteTokens;
  return nanos(
    (fresh * input + outputTokens * output + cacheReadTokens * cacheRead + cacheWriteTokens * cacheWrite) / 1e6,
  );
}

/** Enough to find the fault without running it again. */
export function describe({ number, door, dialect, stream, heard, records, served }) {
  const clip = (_, value) => (typeof value === "string" ? value.replace(/z{100,}/g, "z…").slice(-3000) : value);
  const replies = served.map(({ request: { api, state, usage }, reply }) => ({ api, state, served: usage, ...reply }));
  const seen = { ...heard, error: heard?.error?.message };
  return JSON.stringify({ number, door, api: dialect.name, stream, heard: seen, records, replies }, clip);
}
