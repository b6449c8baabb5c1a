import type { Responder } from "../llm/delivery/responder.js";
import type { Engine } from "../llm/engine.js";
import { OUTBOUND } from "../transport/index.js";
import { ON_WORKERS } from "../util/runtime.js";
import { startInRequest } from "../util/scope.js";
import { type FetchArguments, readAnyArguments, readCommonArguments } from "./arguments.js";
import { Client } from "./client.js";
import { RequestResponder } from "./request-responder.js";
import { FetchResponder } from "./responder.js";

/** A `fetch` that runs each request through the engine. `underlying` is kept, in case this is made the global one. */
export function createFetch(engine: Engine, client = new Client(), underlying = globalThis.fetch): typeof fetch {
  const run = ({ request, signal }: FetchArguments) =>
    new Promise<Response>((resolve, reject) => {
      const responder = new FetchResponder(request, signal, resolve, reject);
      const start = (through: Responder) => (responder.call = engine.handle(client.request(request), through));
      if (ON_WORKERS) startInRequest((open) => start(new RequestResponder(responder, open)));
      else start(responder);
    });

  return async (input, init) => {
    if (init && OUTBOUND in init) return underlying(input, init);
    const args = readCommonArguments(input, init) ?? (await readAnyArguments(input, init));
    if (engine.loading) await engine.loading;
    return args ? run(args) : underlying(input, init);
  };
}
