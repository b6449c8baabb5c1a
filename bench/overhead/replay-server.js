import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { startProvider } from "../../dist/testing/index.js";

/**
 * Puts its first request to the simulated provider, then answers every request with those bytes in one write.
 * A stream thus arrives as one burst, and the server takes little from the cores that it shares with the client.
 */
export async function startReplayServer(reply) {
  let recording;
  const server = createServer(async (request, response) => {
    recording ??= record(request, reply);
    const { status, headers, body } = await recording;
    if (!request.readableEnded) await once(request.resume(), "end");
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
  provider.always(() => reply);
  const { method, headers } = request;
  const response = await fetch(provider.url + request.url, { method, headers, body: await buffer(request) });
  const body = Buffer.from(await response.arrayBuffer());
  await provider.close();
  return { status: response.status, headers: Object.fromEntries(response.headers), body };
}
