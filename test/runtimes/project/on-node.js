import { createServer } from "node:http";
import { application } from "./application.js";

const handle = application(process.env.SETTINGS);

createServer(async (request, response) => {
  const { method } = request;
  const body = method === "POST" ? request : null;
  const answer = await handle(new Request("http://127.0.0.1/", { method, body, duplex: "half" }));
  response.writeHead(answer.status);
  for await (const chunk of answer.body) response.write(chunk);
  response.end();
}).listen(process.env.PORT, "127.0.0.1");
