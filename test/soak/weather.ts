import { ERROR_NAMES, FAULT_POINTS, FAULTS } from "../../src/testing/types.js";
import { numberIn } from "./calls.js";
import { TOOL } from "./dialects.js";
import { dice } from "./dice.js";
import { WRONG } from "./settings.js";

const FAULTY_SHARE = 0.2;
/** Errors that pass come more often, as in life, or most targets would spend the run being skipped. */
const ERRORS = [...ERROR_NAMES, ...Array(8).fill(["overloaded", "server_error"]).flat()];

const BAD_ANSWERS = [
  { text: WRONG },
  { text: "No.", stop: "refusal", toolCalls: undefined },
  { text: "Half of", stop: "length", toolCalls: undefined },
  { text: "Roundandroundandround ".repeat(80) },
];

/** A provider's script: each call's own answer, or any fault. It notes on the call what it served. */
export function weather(seed: number, calls) {
  return (request) => {
    const call = calls.get(numberIn(request));
    // A request that was aborted as it was sent may arrive after its round.
    if (!call) return {};
    const luck = dice(seed, call.number, call.served.length + 1);
    const id = `${call.number}-${call.served.length}`;
    const reply = {
      ...answer(luck, call, request),
      ...(call.kind === "checked" && luck.chance(0.3) && luck.pick(BAD_ANSWERS)),
      ...timing(luck),
      ...(luck.chance(FAULTY_SHARE) && fault(luck)),
      headers: { "request-id": id },
    };
    call.served.push({ id, request, reply });
    return reply;
  };
}

function answer({ below, chance, pick }, { words, toolInput }, request) {
  const sentWords = request.raw.toString().match(/word\d+x/g)?.length ?? 0;
  // Asked to go on, a model repeats a few words as it was told to, or none, or all.
  const repeated = words[0].length > 100 ? 5 : pick([5, 5, 0, Infinity]);
  const from = Math.max(0, sentWords - repeated);
  const thinks = chance(0.1);
  const cacheReadTokens = below(20);
  const cacheWriteTokens = request.api === "messages" ? below(20) : 0;
  const reasoningTokens = thinks && request.api !== "messages" ? 1 + below(50) : 0;
  return {
    text: (from > 0 && repeated === 0 && from < words.length ? " " : "") + words.slice(from).join(" "),
    ...(toolInput && { toolCalls: [{ name: TOOL, input: toolInput }] }),
    ...(thinks && { thinking: "Let me think." }),
    usage: {
      inputTokens: 1 + below(100) + cacheReadTokens + cacheWriteTokens,
      outputTokens: 2 + below(500) + reasoningTokens,
      cacheReadTokens,
      cacheWriteTokens,
      reasoningTokens,
    },
  };
}

function timing({ below, chance }) {
  return { ...(chance(0.1) && { delayMs: below(80) }), ...(chance(0.15) && { durationMs: 1 + below(40) }) };
}

function fault({ below, chance, pick }) {
  const at = pick([...FAULT_POINTS, "midway"]);
  if (chance(0.6)) return { fault: pick(FAULTS), at };
  return { error: pick(ERRORS), at: chance(0.4) ? "request" : at, ...(chance(0.1) && { retryAfterMs: 1 + below(20) }) };
}
