import type { Attributes } from "@opentelemetry/api";
import { MODEL_APIS } from "../../apis/index.js";
import type { AttemptSummary } from "../../core/loop/records.js";
import type { CallRecord } from "../../llm/record/records.js";
import { clip } from "../../util/clip.js";
import { OTHER } from "./metrics/labels.js";

/** Hosts that serve another vendor's API. */
const HOSTS: readonly (readonly [RegExp, string])[] = [
  [/^bedrock.*\.(amazonaws\.com|api\.aws)$/, "aws.bedrock"],
  [/\.azure\.com$/, "azure.ai.openai"],
  [/aiplatform\..*googleapis\.com$/, "gcp.vertex_ai"],
  [/^generativelanguage\.googleapis\.com$/, "gcp.gemini"],
  [/^api\.anthropic\.com$/, "anthropic"],
  [/^api\.groq\.com$/, "groq"],
  [/^api\.deepseek\.com$/, "deepseek"],
  [/^api\.x\.ai$/, "x_ai"],
  [/^api\.mistral\.ai$/, "mistral"],
];

export interface Server {
  readonly address: string;
  readonly port: number;
}

export function serverAt(origin: string): Server | undefined {
  const [, scheme, address, port] = /^(https?):\/\/\[?(.+?)\]?(?::(\d+))?$/.exec(origin) ?? [];
  return address ? { address, port: Number(port ?? (scheme === "https" ? 443 : 80)) } : undefined;
}

/** Who served a call, or last tried to. */
export interface Service {
  readonly operation: string | undefined;
  readonly provider: string | undefined;
  readonly server: Server | undefined;
}

const MOST_SITES = 1000;
const sites = new Map<string, Omit<Service, "operation">>();

/** Remembered, since every call asks. */
function siteAt(origin: string): Omit<Service, "operation"> {
  const known = sites.get(origin);
  if (known) return known;
  const server = serverAt(origin);
  const site = { server, provider: server && HOSTS.find(([host]) => host.test(server.address))?.[1] };
  if (sites.size < MOST_SITES) sites.set(origin, site);
  return site;
}

export function serviceOf({ api, target, attempts }: CallRecord, isLatest: boolean): Service {
  const attempt = attempts.findLast((any) => any.target === target);
  const { server, provider = MODEL_APIS.get(attempt?.api ?? api)?.vendor.otelName } = siteAt(attempt?.origin ?? "");
  return {
    operation: MODEL_APIS.get(api)?.operation,
    provider: provider === "mistral" && !isLatest ? "mistral_ai" : provider,
    server,
  };
}

/** Always one of our own names: a provider's error text may quote a prompt or a key. */
export function errorTypeOf({ outcome, reason }: Pick<CallRecord, "outcome" | "reason">): string | undefined {
  if (outcome === "ok") return undefined;
  return outcome === "aborted" ? "abort" : (reason ?? OTHER);
}

export function attemptAttributes(attempt: AttemptSummary, number: number): Attributes {
  return {
    "stormjib.attempt": number,
    "stormjib.target": clip(attempt.target),
    "stormjib.verdict": attempt.verdict,
    "stormjib.wait": attempt.waitMs / 1000,
    "http.response.status_code": attempt.status,
    "error.type": attempt.verdict === "ok" ? undefined : (attempt.reason ?? OTHER),
  };
}

/** Work that was given up on has not failed. */
export const isFailure = (errorType: unknown): boolean =>
  errorType !== undefined && errorType !== "abort" && errorType !== "lost_race";

const variable = (name: string) => globalThis.process?.env[name]?.trim().toLowerCase() || undefined;

/** The GenAI conventions renamed much after 1.41. The older names stay the default until the newer are stable. */
export function wantsLatest(): boolean {
  const choices = variable("OTEL_SEMCONV_STABILITY_OPT_IN")?.split(/\s*,\s*/);
  return choices?.includes("gen_ai_latest_experimental") ?? false;
}

export function wantsContent(): boolean {
  const choice =
    variable("OTEL_INSTRUMENTATION_GENAI_CAPTURE_CONTENT") ??
    variable("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT");
  return choice === "span_only" || choice === "span_and_event" || choice === "true";
}
