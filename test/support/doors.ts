import { onTestFinished } from "vitest";
import { serve } from "../../src/cli/serve.js";
import { alone, baseUrl, provider, QUICK, stormjib, twoTargets, withBackup } from "./harness.js";

/** The predefined providers, all at one address. */
export function predefinedAt(url, own = {}) {
  const names = ["anthropic", "openai", "gemini"];
  return Object.fromEntries(names.map((name) => [name, { baseUrl: baseUrl(name, url), ...own }]));
}

/** A gateway in this process. Its predefined providers are `upstream`, so that no test can reach a real one. */
export async function gateway(upstream, options = {}, clock?) {
  const complete = (given) => ({
    store: "memory",
    ...given,
    providers: { ...predefinedAt(upstream), ...given.providers },
    retry: { ...QUICK, ...given.retry },
  });
  const serving = await serve({ options: complete(options), port: 0, quiet: true, clock });
  const records = [];
  serving.instance.engine.events.on("call", (record) => records.push(record));
  let closed;
  const close = (drainMs?) => (closed ??= serving.close(drainMs));
  onTestFinished(() => close(0));
  return { ...serving, close, records, reconfigure: (changed) => serving.reconfigure(complete(changed)) };
}

const throughFetch = {
  name: "jib.fetch",
  alone,
  withBackup,
  async to(url) {
    const { jib, records } = stormjib();
    return { url, fetch: jib.fetch, records };
  },
};

const throughGateway = {
  name: "the gateway",
  async alone(client, options = {}) {
    const a = await provider();
    const { url, records } = await gateway(a.url, options);
    return { a, url, records, sdk: client.connect(url) };
  },
  async withBackup(client, options = {}) {
    const { a, b, routing } = await twoTargets(client);
    const { url, records } = await gateway(a.url, { ...routing, ...options });
    return { a, b, url, records, sdk: client.connect(url) };
  },
  to: gateway,
};

export const DOORS = [throughFetch, throughGateway];
