import type { AlertSettings } from "../../config/defaults.js";
import type { HealthEvent } from "../../core/gate/gate.js";
import type { TargetSnapshot } from "../../llm/routing/gate-registry.js";
import { clip } from "../../util/clip.js";
import type { Finding } from "./alert.js";
import { resolveDelayMs } from "./rate-findings.js";

const MOST_REASONS = 1000;
/** Callers choose model names, and one bad key would raise an alert for each. */
const MOST_UNROUTED = 20;

const SYMPTOMS: Partial<Record<HealthEvent["state"], string>> = {
  silent: "its answers do not begin in their usual time",
  slow: "its streams come far under their usual pace",
  refusing: "it refuses every request as a bad one",
  rejected: "its answers are rejected, while another target's pass",
};

/** Finds targets that are unusable or ill, or whose breaker is open. */
export class TargetWatch {
  /** By target, oldest first: the failure that last put it in that state. */
  readonly #reasons = { open: new Map<string, string>(), unusable: new Map<string, string>() };
  #routed = new Set<string>();
  /** The targets with no route that were in the latest findings, and so keep their places. */
  #unrouted = new Set<string | undefined>();

  configure(routedTargets: readonly string[]): void {
    this.#routed = new Set(routedTargets.map(clip));
  }

  saw({ target, state, reason }: HealthEvent): void {
    if (!reason || (state !== "open" && state !== "unusable")) return;
    const reasons = this.#reasons[state];
    reasons.delete(target);
    reasons.set(target, reason);
    if (reasons.size > MOST_REASONS) reasons.delete(reasons.keys().next().value as string);
  }

  findings(states: readonly TargetSnapshot[], settings: AlertSettings, now: number): Finding[] {
    const all = states.flatMap(
      (state) => this.#unusable(state, settings, now) ?? this.#open(state, settings, now) ?? [],
    );
    const isRouted = ({ target = "" }: Finding) => this.#routed.has(target);
    const hadPlace = ({ target }: Finding) => Number(this.#unrouted.has(target));
    const unrouted = all
      .filter((finding) => !isRouted(finding))
      .sort((a, b) => hadPlace(b) - hadPlace(a))
      .slice(0, MOST_UNROUTED);
    this.#unrouted = new Set(unrouted.map(({ target }) => target));
    return [...all.filter(isRouted), ...unrouted];
  }

  #unusable(state: TargetSnapshot, settings: AlertSettings, now: number): Finding | undefined {
    // It is tried again only once its minute is up, and only when there is a call to try it with.
    if (now >= state.unusableUntil + settings.windowMs) return undefined;
    const reason = this.#reasons.unusable.get(state.name);
    // A model that no route names, and that has never answered, is a caller's typo.
    const isKnown = state.hasAnswered || this.#routed.has(clip(state.name));
    const mayBeTypo = reason === undefined ? !this.#unrouted.has(clip(state.name)) : reason === "unknown_model";
    if (mayBeTypo && !isKnown) return undefined;
    const until = reason === "daily_quota" ? "its quota resets" : "someone acts";
    return {
      ...about(state, "target_unusable", settings),
      severity: "critical",
      message: `${clip(state.name)} is unusable (${reason ?? "failures"}), and will stay so until ${until}.`,
      fireAfterMs: 0,
    };
  }

  #open(state: TargetSnapshot, settings: AlertSettings, now: number): Finding | undefined {
    if (state.health === "closed" || state.health === "unusable") return undefined;
    // A breaker closes only by a probe, so one that could be probed and is not has no traffic, and means nothing.
    if (now - Math.max(state.startedAt, state.shutUntil) > settings.windowMs) return undefined;
    const symptom = SYMPTOMS[state.health];
    if (symptom) {
      const message = `${clip(state.name)} is ${state.health}: ${symptom}.`;
      return { ...about(state, "target_ill", settings), severity: "warning", message, fireAfterMs: 0 };
    }
    const reason = this.#reasons.open.get(state.name) ?? "failures";
    return {
      ...about(state, "breaker_open", settings),
      severity: "warning",
      message: `The circuit breaker of ${clip(state.name)} has stayed open (${reason}).`,
      fireAfterMs: settings.breakerOpenMs,
    };
  }
}

function about(state: TargetSnapshot, name: Finding["name"], settings: AlertSettings) {
  const target = clip(state.name);
  return { name, key: `${name}:${target}`, target, isPast: true, resolveAfterMs: resolveDelayMs(settings) };
}
