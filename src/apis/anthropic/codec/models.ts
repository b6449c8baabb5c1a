import type { Effort } from "../../neutral/effort.js";

export interface ClaudeTraits {
  readonly maxOutput: number;
  /** The values of `thinking.type` that turn thinking on, best first. */
  readonly thinking: readonly ("adaptive" | "enabled")[];
  readonly efforts: readonly Effort[];
  readonly sampling: boolean;
  readonly prefill: boolean;
  readonly systemTurns: boolean;
  readonly mustThink: boolean;
  readonly forcedTools: boolean;
  /** With thinking off, it takes no effort above `high`. */
  readonly thinksForHighEffort: boolean;
  readonly thinksBetweenTools: boolean;
  /** A system turn may change the effort. */
  readonly turnSettings: boolean;
  readonly fastMode: boolean;
  readonly inferenceGeo: boolean;
  readonly compaction: boolean;
  readonly taskBudget: boolean;
}

/** Matches `claude-opus-5-6`, `claude-sonnet-5` and `anthropic.claude-haiku-4-5-20251001`. */
const CLAUDE = /claude-([a-z]+)-(\d+)(?:[-.](\d)(?!\d))?/;
const ALL_EFFORTS: readonly Effort[] = ["low", "medium", "high", "xhigh", "max"];

/** What is assumed of a model with some other name, when a request must be written for it. */
export const UNKNOWN_MODEL: ClaudeTraits = {
  maxOutput: Infinity,
  thinking: ["enabled"],
  efforts: [],
  sampling: true,
  prefill: true,
  systemTurns: true,
  mustThink: false,
  forcedTools: true,
  thinksForHighEffort: false,
  thinksBetweenTools: false,
  turnSettings: false,
  fastMode: false,
  inferenceGeo: false,
  compaction: false,
  taskBudget: false,
};

export function traitsOf(model: string): ClaudeTraits | undefined {
  const [, family, major, minor = "0"] = CLAUDE.exec(model) ?? [];
  if (!family) return undefined;
  const version = Number(`${major}.${minor}`);
  const mustThink = family === "fable" || (version >= 5.5 && family !== "haiku");
  const rules = {
    sampling: version < 4.7,
    prefill: version < 4.6,
    systemTurns: version >= 4.8,
    mustThink,
    forcedTools: !mustThink || version <= 5,
    thinksForHighEffort: version >= 5 && family !== "sonnet",
    thinksBetweenTools: family === "sonnet" && version === 5.5,
    turnSettings: version >= 5.5,
    fastMode: family === "opus" ? version >= 4.6 && version !== 4.7 : family === "fable" && version >= 5.2,
    inferenceGeo: version >= 4.6,
    compaction: version >= 4.6,
    taskBudget: version >= 4.7,
  };
  if (version >= 4.7) return { ...rules, maxOutput: 128_000, thinking: ["adaptive"], efforts: ALL_EFFORTS };
  if (version >= 4.6) {
    return {
      ...rules,
      maxOutput: 128_000,
      thinking: ["adaptive", "enabled"],
      efforts: ["low", "medium", "high", "max"],
    };
  }
  const maxOutput = family === "opus" && version < 4.5 ? 32_000 : 64_000;
  const efforts = family === "opus" && version >= 4.5 ? ALL_EFFORTS.slice(0, 3) : [];
  return { ...rules, maxOutput, thinking: ["enabled"], efforts };
}
