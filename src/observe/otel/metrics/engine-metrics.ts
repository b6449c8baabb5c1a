import type { Engine } from "../../../llm/engine.js";
import type { CallRecord } from "../../../llm/record/records.js";
import { errorTypeOf, serviceOf } from "../conventions.js";
import { defineBackupGauge } from "./backup-metrics.js";
import { defineGauges } from "./gauges.js";
import { genAiMetrics, TOKEN_KINDS } from "./gen-ai-metrics.js";
import { type Instruments, metric, SECOND_BOUNDS } from "./instruments.js";
import { LabelValues, OTHER, type Standing } from "./labels.js";

/** Defines every metric of an engine, and returns the function that counts a finished call. */
export function engineMetrics(
  instruments: Instruments,
  engine: Engine,
  isLatest: boolean,
): (record: CallRecord) => void {
  const targets = new LabelValues();
  const requestedModels = new LabelValues();
  const servingModels = new LabelValues();
  const servers = new LabelValues();
  const countCall = callMetrics(instruments);
  const countAttempts = attemptMetrics(instruments);
  const countInference = genAiMetrics(instruments, isLatest);
  defineGauges(instruments, engine, targets);
  defineBackupGauge(instruments, engine);

  return (record) => {
    const standing = standingOf(record, engine);
    const label = (name: string) => targets.admit(name, standing);
    countCall(record, label);
    countAttempts(record, label);

    const { operation, provider, server } = serviceOf(record, isLatest);
    if (!operation) return;
    const hasPlace = server && servers.admit(`${server.address}:${server.port}`, standing) !== OTHER;
    countInference(record, {
      "gen_ai.operation.name": operation,
      "gen_ai.provider.name": provider,
      "gen_ai.request.model": requestedModels.admit(record.requestedModel ?? "", standing),
      "gen_ai.response.model": record.model && servingModels.admit(record.model, standing),
      "server.address": hasPlace ? server.address : server && OTHER,
      "server.port": hasPlace ? server.port : undefined,
    });
  };
}

function standingOf({ requestedModel = "", outcome }: CallRecord, engine: Engine): Standing {
  if (engine.routes.names.has(requestedModel)) return "configured";
  return outcome === "ok" ? "answered" : "asked";
}

const SHARE_BOUNDS = [0, 0.25, 0.5, 0.75, 0.9, 0.95];

type Count = (record: CallRecord, label: (target: string) => string) => void;

function callMetrics(instruments: Instruments): Count {
  const calls = instruments.counter(metric("stormjib.calls", "{call}", "Calls, by outcome."));
  const errors = instruments.counter(metric("stormjib.errors", "{call}", "Calls that failed, by cause."));
  const fallbacks = instruments.counter(metric("stormjib.fallbacks", "{call}", "Calls that a backup answered."));
  const queueWait = instruments.histogram(
    metric("stormjib.queue.wait", "s", "How long a call waited for its first attempt, or until it gave up."),
    SECOND_BOUNDS,
  );
  const cachedShare = instruments.histogram(
    metric("stormjib.input.cached", "1", "The share of an answered call's input that was read from a prompt cache."),
    SHARE_BOUNDS,
  );
  const lookups = instruments.counter(metric("stormjib.cache.calls", "{call}", "Calls that asked the response cache."));
  const saved = instruments.counter(metric("stormjib.cache.saved", "USD", "What the cache's hits would have cost."));
  return (record, label) => {
    const { outcome, fellBackFrom, attempts, cache, savedUsd } = record;
    const target = label(record.target);
    const [first] = attempts;
    calls(1, { "stormjib.target": target, "stormjib.outcome": outcome });
    if (outcome === "failed") errors(1, { "stormjib.target": target, "error.type": errorTypeOf(record) });
    if (outcome === "ok" && record.cachedShare !== null) cachedShare(record.cachedShare, { "stormjib.target": target });
    if (fellBackFrom) fallbacks(1, { "stormjib.target": target, "stormjib.fell_back_from": label(fellBackFrom) });
    if (cache) lookups(1, { "stormjib.target": target, "stormjib.cache": cache });
    if (savedUsd) saved(savedUsd, { "stormjib.target": target });
    if (cache !== "hit")
      queueWait((first?.waitMs ?? record.durationMs) / 1000, {
        "stormjib.target": first ? label(first.target) : target,
      });
  };
}

/** Tokens and money are counted here, because an attempt that failed may be billed too. */
function attemptMetrics(instruments: Instruments): Count {
  const attempts = instruments.counter(metric("stormjib.attempts", "{attempt}", "Attempts, by verdict."));
  const tokens = instruments.counter(metric("stormjib.tokens", "{token}", "Tokens of all attempts, by kind."));
  const cost = instruments.counter(metric("stormjib.cost", "USD", "The cost of all attempts whose price is known."));
  const retryWait = instruments.histogram(
    metric("stormjib.retry.wait", "s", "How long a call waited between two attempts."),
    SECOND_BOUNDS,
  );
  return (record, label) => {
    for (const attempt of record.attempts) {
      const { verdict, reason, usage, costUsd } = attempt;
      const target = label(attempt.target);
      attempts(1, { "stormjib.target": target, "stormjib.verdict": verdict, "error.type": reason });
      if (attempt !== record.attempts[0] && !attempt.hedge)
        retryWait(attempt.waitMs / 1000, { "stormjib.target": target });
      if (costUsd) cost(costUsd, { "stormjib.target": target });
      for (const [field, kind] of TOKEN_KINDS) {
        if (usage?.[field]) tokens(usage[field], { "stormjib.target": target, "stormjib.token.kind": kind });
      }
    }
  };
}
