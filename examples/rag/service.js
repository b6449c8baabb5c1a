import { once } from "node:events";
import { createServer } from "node:http";
import Anthropic from "@anthropic-ai/sdk";
import { createStormjib } from "stormjib";
import { createRag } from "./rag.js";

/** Serves `GET /ask?q=…` and `GET /status` on loopback. `anthropic` holds options for its SDK. */
export async function startService({ search, port, dailyUsd, store, alerts, anthropic }) {
  const jib = createStormjib({
    // With a ladder below it, a model is not worth a long wait.
    retry: { maxAttempts: 2, maxWait: "2s" },
    breaker: { whenOpen: "fail" },
    cache: { ttl: "7d" },
    budgets: [{ usd: dailyUsd, per: "day" }],
    store,
    alerts,
  });
  jib.on("alert", ({ name, status, message }) => console.log(`ALERT ${name} ${status}: ${message}`));
  // The SDK's own span would report each call a second time.
  const claude = new Anthropic({ ...anthropic, fetch: jib.fetch, openTelemetry: false });
  const answer = createRag(claude, search);

  async function reply(path, signal) {
    const { pathname, searchParams } = new URL(path, "http://127.0.0.1");
    const question = searchParams.get("q");
    if (pathname === "/ask" && question) return [200, await answer(question, signal)];
    if (pathname === "/status") return [200, { stats: jib.stats(), spend: await jib.spend() }];
    return [404, { error: "Try /ask?q=your+question or /status." }];
  }

  const server = createServer(async (request, response) => {
    const left = new AbortController();
    response.on("close", () => left.abort());
    const [status, body] = await reply(request.url, left.signal).catch((error) => [500, { error: error.name }]);
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
  });
  await once(server.listen(port, "127.0.0.1"), "listening");

  return {
    url: `http://127.0.0.1:${server.address().port}`,
    flush: jib.flush,
    async close() {
      await once(server.close(), "close");
      await jib.close();
    },
  };
}
