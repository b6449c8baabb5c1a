import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { startProvider } from "../../dist/testing/index.js";

/**
 * Puts the first request of each path and size to the simulated provider, then answers the like with those bytes in one write.
 * A stream thus arrives as one burst, and the server takes little from the cores that it shares with the client.
 */
export async function startReplayServer(reply) {
  const recordings = new Map();
  const server = createServer(async (request, response) => {
    const kind = `${request.url} ${request.headers["content-length"]}`;
    if (!recordings.has(kind)) recordings.set(kind, record(request, reply));
    const { status, headers, body } = await recordings.get(kind);
    // Not `once`, which would throw for a request that is given up, as a hedge that lost is.
    if (!request.readableEnded) await new Promise((resolve) => request.resume().on("end", resolve));
    response.writeHead(status, headers).end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  return {
    url: `http://127.0.0.1:${server.address().port}`,
    close: () => new Promise((resolve) => server.close(resolve)),
  };
}

async function record(request, reply) {
  const provider = await startProvider();
  provider.always(reply);
  const { "content-length": _length, ...headers } = request.headers;
  // The reply does not depend on the tools, of which OpenAI would take only 128.
  const { tools: _tools, ...asked } = await json(request);
  const response = await fetch(provider.url + request.url, { method: "POST", headers, body: JSON.stringify(asked) });
  const body = Buffer.from(await response.arrayBuffer());
  await provider.close();
  return { status: response.status, headers: Object.fromEntries(response.headers), body };
}
