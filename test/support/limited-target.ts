import { ok, throttled } from "./simulation.js";

/** A provider's token bucket. `limit` is what its headers would say. */
export function bucket({ clock }, unit, perSecond, capacity = perSecond, limit?) {
  let level = capacity;
  let at = 0;
  const refill = () => {
    level = Math.min(capacity, level + ((clock.time - at) * perSecond) / 1000);
    at = clock.time;
    return level;
  };
  const msUntil = (amount) => (1000 * (amount - refill())) / perSecond;
  return {
    unit,
    msUntil,
    take(amount) {
      level = refill() - amount;
    },
    setRate(rate) {
      refill();
      perSecond = rate;
    },
    reading: () => ({
      unit,
      limit: limit ?? perSecond * 60,
      remaining: Math.max(0, Math.floor(refill())),
      resetMs: msUntil(capacity),
    }),
  };
}

/** A limit on requests that is counted afresh in each window. */
export function fixedWindow({ clock }, limit, windowMs) {
  let endsAt = windowMs * clock.random();
  let used = 0;
  const remaining = () => {
    for (; endsAt <= clock.time; endsAt += windowMs) used = 0;
    return limit - used;
  };
  return {
    unit: "requests",
    msUntil: (amount) => (remaining() >= amount ? 0 : endsAt - clock.time),
    take(amount) {
      used += amount;
    },
    reading: () => ({ unit: "requests", limit, remaining: remaining(), resetMs: endsAt - clock.time }),
  };
}

/** A paced target behind limits. Output is counted when an answer ends, and all else when a request arrives. */
export function limited(
  sim,
  limits,
  {
    name = "A",
    headers = true,
    retryAfter = headers,
    readAtEnd = false,
    answerMs = 1000,
    refusalMs = 20,
    shed = 0,
    ...options
  } = {},
) {
  const target = sim.target(name, undefined, { paced: true, ...options });
  const output = limits.find(({ unit }) => unit === "outputTokens");
  const about = (ms) => ms * (0.8 + 0.4 * sim.clock.random());
  target.serve = (load) => {
    if (sim.clock.random() < shed) return { ...throttled(), ms: about(refusalMs) };
    const used = { inputTokens: (load?.inputTokens ?? 0) * 1.3, outputTokens: load?.outputs ?? 0 };
    const tokens = Math.max(used.inputTokens, load?.outputCap ?? 0);
    const amounts = { requests: 1, inputTokens: used.inputTokens, outputTokens: 0, tokens };
    const waitMs = Math.max(0, ...limits.map((limit) => limit.msUntil(amounts[limit.unit])));
    if (waitMs === 0) for (const limit of limits) limit.take(amounts[limit.unit]);
    const read = () => (headers ? limits.map((limit) => limit.reading()) : []);
    const onArrival = read();
    const readings = () => {
      if (waitMs === 0) output?.take(used.outputTokens);
      return waitMs === 0 && (readAtEnd || output) ? read() : onArrival;
    };
    if (waitMs === 0) return { ...ok(about(answerMs)), used, readings };
    return { ...throttled(retryAfter ? 1000 * Math.ceil(waitMs / 1000) : undefined), ms: about(refusalMs), readings };
  };
  return target;
}

/** Starts all the calls at once and runs them to their end. */
export function burst(sim, targets, calls, loadOf = (_index) => undefined) {
  for (let index = 0; index < calls; index++) sim.call(targets.map((target) => ({ ...target, load: loadOf(index) })));
  sim.clock.advance();
  const lost = sim.calls.filter((call) => !call.ok).length;
  return {
    lost,
    wasted: targets.reduce((sum, { starts }) => sum + starts.length, lost - calls),
    seconds: Math.max(...sim.calls.map(({ tookMs }) => tookMs)) / 1000,
  };
}
