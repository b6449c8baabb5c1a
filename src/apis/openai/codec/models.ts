import type { Destination } from "../../neutral/codec.js";
import type { Effort } from "../../neutral/effort.js";
import type { DroppedSettings } from "../../neutral/fit-settings.js";

export interface GptTraits {
  readonly maxOutput: number;
  /** Empty for a model that does not reason. One that does refuses `stop`, `max_tokens` and, while it does, sampling. */
  readonly efforts: readonly Effort[];
  /** The effort when none is asked for, where that is `none`. */
  readonly defaultEffort?: Effort;
}

const BASIC: readonly Effort[] = ["low", "medium", "high"];
const reasoning = (...efforts: Effort[]): GptTraits => ({ maxOutput: 128_000, efforts });

/** The first row that matches applies. */
const MODELS: readonly (readonly [RegExp, GptTraits])[] = [
  [/^(gpt-4o|chatgpt-|gpt-[\d.]+-(chat|search))/, { maxOutput: 16_384, efforts: [] }],
  [/^gpt-4\.1/, { maxOutput: 32_768, efforts: [] }],
  [/^gpt-(3|4(-|$))/, { maxOutput: 4096, efforts: [] }],
  [/^o\d/, { maxOutput: 100_000, efforts: BASIC }],
  [/^gpt-5-pro/, reasoning("high")],
  [/^gpt-[\d.]+-pro/, reasoning("medium", "high", "xhigh")],
  [/^gpt-5(\.1)?-codex/, reasoning(...BASIC)],
  [/^gpt-5(-|$)/, reasoning("minimal", ...BASIC)],
  [/^gpt-5\.1/, { ...reasoning("none", ...BASIC), defaultEffort: "none" }],
  [/^gpt-5\.[2-4]/, { ...reasoning("none", ...BASIC, "xhigh"), defaultEffort: "none" }],
  [/^gpt-5\.5/, reasoning("none", ...BASIC, "xhigh")],
  [/^gpt-(5\.|6-sol|6[\d.]*-(luna|terra))/, reasoning("none", ...BASIC, "xhigh", "max")],
  [/^gpt-[6-9]/, reasoning(...BASIC, "xhigh", "max")],
];

/** The version of GPT that brought each of these. */
const SINCE = {
  customTools: 5,
  /** Namespaces, tool search and tools that are added in mid-conversation. */
  toolLoading: 5.4,
  reasoningContext: 5.4,
  /** From here on, Chat takes tools only while reasoning is off. */
  toolsNeedResponses: 5.4,
  reasoningMode: 5.6,
  cacheOptions: 5.6,
  configurationUpdates: 5.6,
  noCacheRetention: 6,
};

const plainName = (model: string) => model.replace(/^(openai\/|ft:)/, "");

export function has(model: string, feature: keyof typeof SINCE): boolean {
  return Number(/^gpt-(\d(?:\.\d+)?)/.exec(plainName(model))?.[1]) >= SINCE[feature];
}

export const isOnlyInResponses = (model: string): boolean => /^(gpt-[\d.]+|o\d)-(pro|codex)/.test(plainName(model));

/** A cap this high is an SDK's way to say "no cap", and is more than a small model's whole context. */
const EFFECTIVELY_UNCAPPED = 32_000;

/** `undefined` for a model that is not OpenAI's, or goes by a deployment's name. */
export function traitsOf(model: string): GptTraits | undefined {
  const name = plainName(model);
  return MODELS.find(([pattern]) => pattern.test(name))?.[1];
}

export const isReasoningModel = (model: string): boolean => Boolean(traitsOf(model)?.efforts.length);

/** The settings that Chat and Responses share, under different names. */
export interface GenerationSettings {
  readonly maxTokens: number | undefined;
  readonly effort: Effort | undefined;
  readonly temperature: number | undefined;
  readonly topP: number | undefined;
}

/** Fits a caller's own settings to a model. They are unchanged for a model that is not in the table. */
export function fitSettings(
  asked: GenerationSettings,
  model: string,
  dropped: DroppedSettings,
): GenerationSettings & { readonly samples: boolean } {
  const traits = traitsOf(model);
  if (!traits) return { ...asked, samples: true };
  const effort = dropped.effort(asked.effort, traits.efforts);
  const samples = traits.efforts.length === 0 || (effort ?? traits.defaultEffort) === "none";
  return {
    samples,
    effort,
    maxTokens: dropped.cap(asked.maxTokens, traits.maxOutput),
    temperature: dropped.keepIf(samples, "temperature", asked.temperature),
    topP: dropped.keepIf(samples, "top_p", asked.topP),
  };
}

/** The same for settings from another API, of which an unknown model gets only those that are safe anywhere. */
export function fitTranslatedSettings(
  asked: GenerationSettings,
  to: Destination,
  dropped: DroppedSettings,
): GenerationSettings {
  if (traitsOf(to.model)) return fitSettings(asked, to.model, dropped);
  const mayReason = (!to.compatible || to.model.includes("gpt-oss")) && asked.effort !== "none";
  return {
    maxTokens: dropped.keepIf((asked.maxTokens ?? 0) < EFFECTIVELY_UNCAPPED, "max_tokens", asked.maxTokens),
    effort: dropped.effort(asked.effort, mayReason ? BASIC : []),
    temperature: asked.temperature,
    topP: asked.topP,
  };
}

export const gptMaxOutput = (model: string): number | undefined =>
  MODELS.find(([name]) => name.test(model))?.[1].maxOutput;
