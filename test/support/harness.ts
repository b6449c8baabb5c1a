import { createServer } from "node:http";
import { onTestFinished } from "vitest";
import { createStormjib } from "../../src/index.js";
import { startProvider } from "../../src/testing/index.js";

/** Short delays, so that tests over real sockets stay quick. */
export const QUICK = { baseDelay: 2, maxDelay: 10 };

export async function provider(options?) {
  const started = await startProvider(options);
  onTestFinished(() => started.close());
  return started;
}

export function stormjib(options = {}) {
  const jib = createStormjib({ ...options, retry: { ...QUICK, ...options.retry } });
  const records = [];
  jib.on("call", (record) => records.push(record));
  onTestFinished(() => jib.close());
  return { jib, records };
}

/** A bare loopback server, for what the simulated provider does not do. */
export async function server(handle) {
  const listening = createServer(handle);
  await new Promise((ready) => listening.listen(0, "127.0.0.1", ready));
  onTestFinished(() => {
    listening.closeAllConnections();
    listening.close();
  });
  return Object.assign(listening, { url: `http://127.0.0.1:${listening.address().port}` });
}

/** An address where nothing listens any more. */
export async function closedUrl() {
  const gone = await server(() => {});
  await new Promise((closed) => gone.close(closed));
  return gone.url;
}

export const baseUrl = (api, url) => (api.startsWith("openai") ? `${url}/v1` : url);

/** A client in front of one provider, with no route. */
export async function alone(client, options = {}) {
  const a = await provider();
  const { jib, records } = stormjib(options);
  return { a, jib, records, sdk: client.connect(a.url, jib.fetch) };
}

/** Providers A and B, and the options of a route from one to the other. */
export async function twoTargets({ api, model }) {
  const [a, b] = await Promise.all([provider({ apiKey: "key-a" }), provider({ apiKey: "key-b" })]);
  const providers = {
    a: { api, baseUrl: baseUrl(api, a.url), apiKey: "key-a" },
    b: { api, baseUrl: baseUrl(api, b.url), apiKey: "key-b" },
  };
  return { a, b, routing: { providers, routes: { [model]: [`a/${model}`, `b/${model}`] } } };
}

/** A client in front of that route. */
export async function withBackup(client, options = {}) {
  const { a, b, routing } = await twoTargets(client);
  const { jib, records } = stormjib({ ...routing, ...options });
  return { a, b, jib, records, sdk: client.connect(a.url, jib.fetch) };
}

export const verdicts = (record) => record.attempts.map(({ verdict }) => verdict);
