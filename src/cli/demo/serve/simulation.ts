import type { StormjibOptions } from "../../../config/options.js";
import { type Provider, startProvider } from "../../../testing/index.js";
import { serve } from "../../serve.js";
import { API_KEY } from "../client.js";
import { LARGE_MODEL, SMALL_MODEL, startCallers, TRIAL_TENANT } from "./callers.js";
import { replyOf, spellAt, type Vendor } from "./weather.js";

const BACKUP_MODEL = "simulated-gpt";

export interface Simulation {
  readonly url: string;
  /** What the providers are doing now. */
  story(): string;
  close(): Promise<void>;
}

/** A gateway between simulated tenants and simulated providers. Rejects, leaving nothing open, if it cannot listen. */
export async function startSimulation(port: number | undefined): Promise<Simulation> {
  const startedAt = performance.now();
  const [anthropic, openai, gemini] = await Promise.all([
    startVendor("anthropic", startedAt),
    startVendor("openai", startedAt),
    startVendor("gemini", startedAt),
  ]);
  const closeVendors = () => Promise.all([anthropic.close(), openai.close(), gemini.close()]);
  try {
    const serving = await serve({ options: optionsOver({ anthropic, openai, gemini }), port, quiet: true });
    const stopCallers = startCallers(serving.url);
    return {
      url: serving.url,
      story: () => spellAt(performance.now() - startedAt).story,
      async close() {
        stopCallers();
        await serving.close(0);
        await closeVendors();
      },
    };
  } catch (error) {
    await closeVendors();
    throw error;
  }
}

async function startVendor(vendor: Vendor, startedAt: number): Promise<Provider> {
  const provider = await startProvider({ limits: { requestsPerMinute: vendor === "anthropic" ? 4000 : 5000 } });
  return provider.always(({ at }) => {
    provider.requests.length = 0;
    return replyOf(vendor, at - startedAt);
  });
}

/** Every predefined provider is replaced, address and key, so that no model name can reach a real one. */
function optionsOver({ anthropic, openai, gemini }: Record<Vendor, Provider>): StormjibOptions {
  return {
    // Given a `fetch`, no proxy setting can divert it.
    fetch,
    store: "memory",
    providers: {
      anthropic: { baseUrl: anthropic.url, apiKey: API_KEY },
      openai: { baseUrl: `${openai.url}/v1`, apiKey: API_KEY },
      gemini: { baseUrl: gemini.url, apiKey: API_KEY, limits: { requestsPerMinute: 1000 } },
    },
    routes: {
      [LARGE_MODEL]: [`anthropic/${LARGE_MODEL}`, `openai/${BACKUP_MODEL}`],
      [SMALL_MODEL]: [`gemini/${SMALL_MODEL}`],
    },
    stream: { recover: "buffer" },
    prices: {
      [LARGE_MODEL]: { input: 3, output: 15 },
      [BACKUP_MODEL]: { input: 2.5, output: 10 },
      [SMALL_MODEL]: { input: 0.3, output: 2.5 },
    },
    // The shared one is soft, so that a demo left running does not end up refusing everything.
    budgets: [
      { usd: 25, per: "day", soft: true },
      { usd: 0.3, per: "day", tenant: TRIAL_TENANT, name: "Trial credit" },
    ],
    alerts: { window: "1m", breakerOpen: "8s" },
  };
}
