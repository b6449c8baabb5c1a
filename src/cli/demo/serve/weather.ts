import type { Reply } from "../../../testing/index.js";

export type Vendor = "anthropic" | "openai" | "gemini";

interface Spell {
  readonly story: string;
  readonly seconds: number;
  readonly trouble?: { readonly vendor: Vendor; readonly share: number; readonly reply: Reply };
}

const OVERLOADED: Reply = { error: "overloaded", delayMs: 40 };
const calm = (seconds: number): Spell => ({ story: "All is well.", seconds });

/** Repeats for as long as the demo runs. */
const SPELLS: readonly Spell[] = [
  calm(5),
  {
    story: "Brownout: four in ten requests to anthropic are overloaded, and are retried.",
    seconds: 15,
    trouble: { vendor: "anthropic", share: 0.4, reply: OVERLOADED },
  },
  calm(12),
  {
    story: "Blackout: anthropic is down, and openai answers in its place.",
    seconds: 25,
    trouble: { vendor: "anthropic", share: 1, reply: OVERLOADED },
  },
  calm(18),
  {
    story: "Broken streams: a quarter of anthropic's answers are cut midway, and are asked for again.",
    seconds: 12,
    trouble: { vendor: "anthropic", share: 0.25, reply: { fault: "reset", at: "midway", durationMs: 500 } },
  },
  calm(15),
  {
    story: "No backup: gemini is down. Its calls wait, and those with a short deadline fail.",
    seconds: 6,
    trouble: { vendor: "gemini", share: 1, reply: { error: "server_error", delayMs: 60 } },
  },
  calm(12),
];
const CYCLE_SECONDS = SPELLS.reduce((sum, { seconds }) => sum + seconds, 0);
const USUAL_DELAY_MS: Record<Vendor, number> = { anthropic: 320, openai: 520, gemini: 160 };

export function spellAt(elapsedMs: number): Spell {
  let left = (elapsedMs / 1000) % CYCLE_SECONDS;
  for (const spell of SPELLS) {
    left -= spell.seconds;
    if (left < 0) return spell;
  }
  return calm(0);
}

/** What a vendor does with a request that arrives at this time. */
export function replyOf(vendor: Vendor, elapsedMs: number): Reply {
  const { trouble } = spellAt(elapsedMs);
  if (trouble?.vendor === vendor && Math.random() < trouble.share) return trouble.reply;
  return {
    delayMs: Math.round(USUAL_DELAY_MS[vendor] * (0.6 + Math.random() ** 3)),
    durationMs: Math.round(150 + 300 * Math.random()),
    usage: { outputTokens: Math.round(40 + 300 * Math.random()) },
  };
}
