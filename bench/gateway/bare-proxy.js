// The floor: a proxy on node:http and undici's dispatch that parses the request, and does nothing else.
import { createServer } from "node:http";
import { Agent } from "undici";

const [origin] = process.argv.slice(2);
const agent = new Agent();

createServer((request, response) => {
  const chunks = [];
  request.on("data", (chunk) => chunks.push(chunk));
  request.on("end", () => {
    const body = Buffer.concat(chunks);
    JSON.parse(body.toString());
    const headers = { "content-type": "application/json", authorization: request.headers.authorization };
    agent.dispatch(
      { origin, path: request.url, method: "POST", headers, body },
      {
        onRequestStart() {},
        onResponseStart: (_controller, status, given) =>
          response.writeHead(status, { "content-type": given["content-type"] }),
        onResponseData: (_controller, chunk) => response.write(chunk),
        onResponseEnd: () => response.end(),
        onResponseError: () => response.destroy(),
      },
    );
  });
}).listen();
