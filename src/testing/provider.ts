import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { deliver } from "./delivery.js";
import { Limiter } from "./limiter.js";
import { type Arrival, readRequest } from "./request.js";
import { Responder } from "./responder.js";
import { Script } from "./script.js";
import type { Provider, ProviderOptions, ReceivedRequest } from "./types.js";

/** Node's default of 511 would make a larger burst wait for TCP to try again. */
const BACKLOG = 8192;

/**
 * Starts a scriptable provider on 127.0.0.1 that speaks Anthropic Messages, OpenAI Chat Completions, OpenAI Responses
 * and Gemini, and validates requests as they do.
 *
 * @example
 * const provider = await startProvider();
 * provider.next({ error: "overloaded" }, { fault: "reset", at: "midway" }, { text: "Third time lucky." });
 * const claude = new Anthropic({ baseURL: provider.url, apiKey: "any" });
 */
export async function startProvider({ apiKey, port = 0, limits, batches }: ProviderOptions = {}): Promise<Provider> {
  const script = new Script();
  const responder = new Responder(script, apiKey, limits && new Limiter(limits), batches);
  const requests: ReceivedRequest[] = [];
  const cancels = new Set<() => void>();
  let peak = 0;

  function receive(incoming: IncomingMessage, response: ServerResponse): void {
    const at = performance.now();
    const chunks: Buffer[] = [];
    incoming.on("data", (chunk: Buffer) => chunks.push(chunk));
    incoming.on("end", () => serve(readRequest(incoming, Buffer.concat(chunks), at), response));
  }

  function serve(arrival: Arrival, response: ServerResponse): void {
    const { request } = arrival;
    const cancel = () => {
      settle("abandoned");
      response.destroy();
    };
    const settle = (state: ReceivedRequest["state"]) => {
      if (cancels.delete(cancel)) request.state = state;
    };
    requests.push(request);
    peak = Math.max(peak, cancels.add(cancel).size);
    response.on("close", () => settle("abandoned"));

    const plan = responder.plan(arrival);
    deliver(plan, response, {
      onHeaders() {
        request.status = plan.head?.status;
        request.usage = plan.usage;
      },
      onDone: () => settle(plan.outcome),
    });
  }

  // Idle sockets are left for the client to close, so that no request meets a reset that was not in the script.
  const server = createServer({ keepAliveTimeout: 0 }, receive);
  await once(server.listen({ host: "127.0.0.1", port, backlog: BACKLOG }), "listening");

  const provider: Provider = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    batches: responder.batches.account.jobs,
    get open() {
      return cancels.size;
    },
    get peak() {
      return peak;
    },
    next(...replies) {
      script.enqueue(replies);
      return provider;
    },
    always(reply) {
      script.setStanding(reply);
      return provider;
    },
    async close() {
      for (const cancel of cancels) cancel();
      await new Promise((closed) => server.close(closed).closeAllConnections());
      if (responder.mistakes.length > 0) throw responder.mistakes.splice(0)[0];
    },
  };
  return provider;
}
