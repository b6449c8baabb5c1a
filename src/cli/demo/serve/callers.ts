import { API_KEY } from "../client.js";

export const LARGE_MODEL = "simulated-claude";
export const SMALL_MODEL = "simulated-flash";
export const TRIAL_TENANT = "free-trial";

interface Caller {
  readonly tenant: string;
  readonly model: string;
  readonly perSecond: number;
  readonly stream: boolean;
  readonly timeout?: string;
}

const CALLERS: readonly Caller[] = [
  { tenant: "support-bot", model: LARGE_MODEL, perSecond: 5, stream: true },
  { tenant: "code-review", model: LARGE_MODEL, perSecond: 2, stream: false },
  { tenant: "indexer", model: SMALL_MODEL, perSecond: 2, stream: false },
  { tenant: "autocomplete", model: SMALL_MODEL, perSecond: 1, stream: true, timeout: "3s" },
  { tenant: TRIAL_TENANT, model: LARGE_MODEL, perSecond: 0.2, stream: true },
];

/** Sends each tenant's calls to the gateway at uneven intervals. The function that it returns stops them all. */
export function startCallers(gatewayUrl: string): () => void {
  const timers = new Map<Caller, NodeJS.Timeout>();
  const callAgain = (caller: Caller) => {
    void call(gatewayUrl, caller);
    timers.set(caller, setTimeout(callAgain, ((0.2 + 1.6 * Math.random()) * 1000) / caller.perSecond, caller));
  };
  for (const caller of CALLERS) callAgain(caller);
  return () => {
    for (const timer of timers.values()) clearTimeout(timer);
  };
}

async function call(gatewayUrl: string, { tenant, model, stream, timeout }: Caller): Promise<void> {
  const content = "A simulated question. ".repeat(20 + 200 * Math.random());
  const headers = {
    "content-type": "application/json",
    "anthropic-version": "2023-06-01",
    "x-api-key": API_KEY,
    "x-stormjib-tenant": tenant,
    ...(timeout && { "x-stormjib-timeout": timeout }),
  };
  const body = JSON.stringify({ model, stream, max_tokens: 400, messages: [{ role: "user", content }] });
  try {
    await (await fetch(`${gatewayUrl}/v1/messages`, { method: "POST", headers, body })).arrayBuffer();
  } catch {
    // How a call ended is for the dashboard to show.
  }
}
